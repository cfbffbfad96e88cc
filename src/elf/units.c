#include "elf/units.h"

#include "base/arrays.h"

#include <elfutils/libdw.h>
#include <stdlib.h>

struct unit_range {
  uint64_t start, end;
  const char *name;
};

struct units {
  Dwarf *dwarf;
  GArray *ranges;
};

static int compare_starts(const void *left, const void *right) {
  return COMPARE(((const struct unit_range *)left)->start, ((const struct unit_range *)right)->start);
}

// clang writes no .debug_aranges, so each unit is asked for its ranges. An object's are not relocated.
struct units *units_read(const struct binary *binary) {
  struct units *units = g_new(struct units, 1);
  *units = (struct units){binary_is_object(binary) ? NULL : dwarf_begin_elf(binary->elf, DWARF_C_READ, NULL),
                          array_new(struct unit_range)};
  Dwarf_Die entry, split_entry;
  for (Dwarf_CU *unit = NULL;
       units->dwarf && dwarf_get_units(units->dwarf, unit, &unit, NULL, NULL, &entry, &split_entry) == 0;) {
    const char *name = dwarf_diename(split_entry.cu ? &split_entry : &entry);
    Dwarf_Addr base = 0, start = 0, end = 0;
    for (ptrdiff_t next = 0; name && (next = dwarf_ranges(&entry, next, &base, &start, &end)) > 0;)
      if (start)
        array_add(units->ranges, struct unit_range, start, end, name);
  }
  g_array_sort(units->ranges, compare_starts);
  return units;
}

void units_free(struct units *units) {
  g_array_unref(units->ranges);
  dwarf_end(units->dwarf);
  g_free(units);
}

static int compare_to_range(const void *address, const void *item) {
  const struct unit_range *range = item;
  return *(const uint64_t *)address < range->start ? -1 : *(const uint64_t *)address >= range->end;
}

const char *units_name_at(const struct units *units, uint64_t address) {
  const struct unit_range *range =
      units->ranges->len
          ? bsearch(&address, units->ranges->data, units->ranges->len, sizeof *range, compare_to_range)
          : NULL;
  return range ? range->name : NULL;
}

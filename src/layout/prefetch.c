#include "layout/prefetch.h"

#include "base/arrays.h"
#include "base/error.h"
#include "base/progress.h"
#include "input/stream.h"
#include "input/text.h"

static bool parse_address(const char **text, uint64_t *address) {
  bool is_hex = (*text)[0] == '0' && g_ascii_tolower((*text)[1]) == 'x';
  char *end = NULL;
  if (!g_ascii_isdigit(**text))
    return false;
  *address = g_ascii_strtoull(*text, &end, is_hex ? 16 : 10);
  *text = skip_spaces(end);
  return *address != UINT64_MAX;
}

static struct code_point point_at(const struct address_map *map, uint64_t address) {
  uint32_t block = address_map_block_at(map, address);
  return (struct code_point){block, block == NO_BLOCK ? 0 : address_map_calls_before(map, block, address)};
}

static int compare_points(struct code_point a, struct code_point b) {
  return a.block != b.block ? COMPARE(a.block, b.block) : COMPARE(a.calls_before, b.calls_before);
}

static int compare_prefetches(const void *left, const void *right) {
  const struct prefetch *a = left, *b = right;
  return compare_points(a->site, b->site) ? compare_points(a->site, b->site)
                                          : compare_points(a->target, b->target);
}

GArray *prefetches_read(const char *path, const struct binary *binary, const struct address_map *map) {
  g_autoptr(GArray) all = array_new(struct prefetch);
  g_auto(stream_t) stream = {0};
  stream_open(&stream, path);
  guint skipped = 0;
  for (const char *line; (line = stream_line(&stream));) {
    uint64_t site = 0, target = 0;
    bool valid = parse_address(&line, &site) && *line == ',';
    line = valid ? skip_spaces(line + 1) : line;
    if (!valid || !parse_address(&line, &target) || (*line && *line != '#'))
      stream_fail(&stream, "a line is SITE,TARGET, with each address in decimal or after 0x in hexadecimal.");
    struct prefetch prefetch = {point_at(map, binary_written_address(binary, site)),
                                point_at(map, binary_written_address(binary, target))};
    if (prefetch.site.block == NO_BLOCK || prefetch.target.block == NO_BLOCK)
      skipped++;
    else
      g_array_append_val(all, prefetch);
  }
  if (skipped && !all->len)
    fatal("none of the %u prefetches in %s is between blocks of %s. Use the addresses of that ELF file.",
          skipped, stream.name, binary->path);
  if (skipped)
    progress_note("%s: prefetches skipped for an address in no block: %u", stream.name, skipped);
  g_array_sort(all, compare_prefetches);
  GArray *distinct = array_new(struct prefetch);
  for (guint i = 0; i < all->len; i++)
    if (!i ||
        compare_prefetches(&array_items(all, struct prefetch)[i - 1], &array_items(all, struct prefetch)[i]))
      g_array_append_val(distinct, array_items(all, struct prefetch)[i]);
  return distinct;
}

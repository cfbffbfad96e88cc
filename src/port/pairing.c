// The hash of a function's source confirms a pair, but many functions share one. So a function gets the
// records of its hash that have, by the first rule that finds any:
//
//   1. its name and its place, which keeps overloads on long and long long apart;
//   2. its name but for the ABI, and its place; for a constructor, of its own variant if there is one;
//   3. its place, if no function took them by name. This needs no table of each system's typedefs;
//   4. its name;
//   5. its name but for the ABI, if no function took them. int64_t then calls another overload.
//
// Two instantiations of a template may be one on the target. So a record that is left goes to a function by
// rule 2.
#include "port/pairing.h"

#include "base/arrays.h"

enum key { BY_NAME, BY_PLAIN_NAME, BY_PLACE, KEYS };

struct side {
  GArray *items;
  GHashTable *by[KEYS]; // to arrays of struct ported
};

static const char *key_of(const struct ported *item, enum key key) {
  const char *const keys[KEYS] = {item->definition.name, item->plain_name, item->definition.place};
  return keys[key];
}

static void side_open(struct side *side, GArray *items) {
  side->items = items;
  for (enum key key = 0; key < KEYS; key++) {
    side->by[key] = g_hash_table_new_full(g_str_hash, g_str_equal, NULL, (GDestroyNotify)g_ptr_array_unref);
    array_for (struct ported, item, items) {
      if (!*key_of(item, key))
        continue;
      if (!g_hash_table_contains(side->by[key], key_of(item, key)))
        g_hash_table_insert(side->by[key], (char *)key_of(item, key), g_ptr_array_new());
      g_ptr_array_add(g_hash_table_lookup(side->by[key], key_of(item, key)), item);
    }
  }
}

static void side_close(struct side *side) {
  for (enum key key = 0; key < KEYS; key++)
    g_hash_table_unref(side->by[key]);
}

enum demand {
  ANY_PLACE = 0,
  SAME_PLACE = 1 << 0,
  UNPAIRED = 1 << 1,
  NAME_NOT_SHARED = 1 << 2,
  SAME_VARIANT = 1 << 3
};

static bool has_same_code(const struct definition *a, const struct definition *b) {
  return a->hash == b->hash && a->counters == b->counters;
}

static GPtrArray *candidates(const struct side *side, const struct ported *item, enum key key,
                             unsigned demands) {
  const GPtrArray *listed = g_hash_table_lookup(side->by[key], key_of(item, key));
  GPtrArray *found = g_ptr_array_new();
  for (guint i = 0; listed && i < listed->len; i++) {
    struct ported *other = listed->pdata[i];
    const char *place = item->definition.place, *other_place = other->definition.place;
    if (has_same_code(&item->definition, &other->definition) &&
        !(demands & SAME_PLACE && *place && *other_place && !g_str_equal(place, other_place)) &&
        !(demands & SAME_VARIANT && item->variant != other->variant) &&
        !(demands & UNPAIRED && other->partners->len) &&
        !(demands & NAME_NOT_SHARED && other->name_is_shared))
      g_ptr_array_add(found, other);
  }
  return found;
}

static void join(struct ported *record, struct ported *function) {
  g_ptr_array_add(record->partners, function);
  g_ptr_array_add(function->partners, record);
}

// All functions choose before any record counts as taken, so that their order does not matter.
static void apply_rule(const struct side *records, GArray *functions, enum key key, unsigned demands) {
  g_autoptr(GPtrArray) pairs = g_ptr_array_new();
  array_for (struct ported, function, functions) {
    g_autoptr(GPtrArray) found = function->partners->len ? NULL : candidates(records, function, key, demands);
    for (guint i = 0; found && i < found->len; i++) {
      g_ptr_array_add(pairs, found->pdata[i]);
      g_ptr_array_add(pairs, function);
      function->is_ambiguous = found->len > 1;
    }
  }
  for (guint i = 0; i < pairs->len; i += 2)
    join(pairs->pdata[i], pairs->pdata[i + 1]);
}

static void merge_left_over(GArray *records, const struct side *functions) {
  array_for (struct ported, record, records) {
    g_autoptr(GPtrArray) found =
        record->partners->len ? NULL : candidates(functions, record, BY_PLAIN_NAME, SAME_PLACE);
    for (guint i = 0; found && i < found->len; i++) {
      struct ported *function = found->pdata[i];
      join(record, function);
      function->is_ambiguous |= found->len > 1;
    }
  }
}

static enum fate fate_of(const struct ported *item, const struct side *other) {
  for (guint i = 0; i < item->partners->len; i++)
    if (g_str_equal(item->definition.name, ((struct ported *)item->partners->pdata[i])->definition.name))
      return FATE_MATCHED;
  if (item->partners->len)
    return FATE_RENAMED;
  for (enum key key = 0; key < KEYS; key++) {
    const GPtrArray *listed = g_hash_table_lookup(other->by[key], key_of(item, key));
    for (guint i = 0; listed && i < listed->len; i++) {
      const struct ported *namesake = listed->pdata[i];
      if (!namesake->partners->len && !has_same_code(&item->definition, &namesake->definition))
        return FATE_DIFFERENT_SOURCE;
    }
  }
  return FATE_MISSING;
}

void pair_functions(GArray *records, GArray *functions) {
  struct side profile, target;
  side_open(&profile, records);
  side_open(&target, functions);
  apply_rule(&profile, functions, BY_NAME, SAME_PLACE);
  array_for (struct ported, record, records)
    record->name_is_shared = record->partners->len > 0;
  apply_rule(&profile, functions, BY_PLAIN_NAME, SAME_PLACE | SAME_VARIANT | NAME_NOT_SHARED);
  apply_rule(&profile, functions, BY_PLAIN_NAME, SAME_PLACE | SAME_VARIANT);
  apply_rule(&profile, functions, BY_PLAIN_NAME, SAME_PLACE);
  merge_left_over(records, &target);
  apply_rule(&profile, functions, BY_PLACE, UNPAIRED);
  apply_rule(&profile, functions, BY_NAME, ANY_PLACE);
  apply_rule(&profile, functions, BY_PLAIN_NAME, UNPAIRED);
  array_for (struct ported, record, records)
    record->fate = fate_of(record, &target);
  array_for (struct ported, function, functions)
    function->fate = fate_of(function, &profile);
  side_close(&profile);
  side_close(&target);
}

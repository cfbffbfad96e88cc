#include "pgo/reach.h"

#include "base/arrays.h"
#include "base/demangle.h"
#include "base/strings.h"
#include "pgo/profile_text.h"

#include <inttypes.h>
#include <string.h>

#define ACCEPTED_PREFIX "Dump Function "

// The same sources and flags match in full. The slack is for generated code that differs between builds.
static const double MIN_REACH = 0.98;

// A context-sensitive hash has bit 60 set and none above.
enum { CONTEXT_BIT = 60, HASH_DIGITS = 19 };

void reach_split_output(char *output, GString *accepted, GString *diagnostics) {
  static const char *const dump_prefixes[] = {"pgo-view-raw-counts: ", "  Number of ", "  BB: ", "  Edge "};
  for (char *line; (line = take_line(&output));) {
    bool dumped = false;
    for (size_t i = 0; i < G_N_ELEMENTS(dump_prefixes); i++)
      dumped |= g_str_has_prefix(line, dump_prefixes[i]);
    if (g_str_has_prefix(line, ACCEPTED_PREFIX))
      g_string_append_printf(accepted, "%s\n", g_strchomp(line + strlen(ACCEPTED_PREFIX)));
    else if (!dumped)
      g_string_append_printf(diagnostics, "%s\n", line);
  }
}

void reach_add(struct reach *reach, const char *name, double count, bool reached) {
  reach->functions++;
  reach->counts += count;
  if (reached) {
    reach->reached_functions++;
    reach->reached_counts += count;
    return;
  }
  struct miss *place = &reach->misses[LISTED_MISSES - 1];
  if (place->name && place->count >= count)
    return;
  g_free(place->name);
  for (; place > reach->misses && (!place[-1].name || place[-1].count < count); place--)
    *place = place[-1];
  *place = (struct miss){g_strdup(name), count};
}

// The table has how often each key is left, as functions may share a hash.
static void add_key(GHashTable *accepted, char *key) {
  g_hash_table_replace(accepted, key,
                       GUINT_TO_POINTER(GPOINTER_TO_UINT(g_hash_table_lookup(accepted, key)) + 1));
}

static bool take_key(GHashTable *accepted, const char *key) {
  guint left = GPOINTER_TO_UINT(g_hash_table_lookup(accepted, key));
  if (left)
    g_hash_table_replace(accepted, g_strdup(key), GUINT_TO_POINTER(left - 1));
  return left > 0;
}

// Of the records that contend for a hash, those go first whose name is somewhere in the linker's output.
static void put_mentioned_first(GArray *records, GHashTable *accepted, const char *output) {
  g_autoptr(GHashTable) claims = string_set_new();
  array_for (const struct profile_record, record, records)
    add_key(claims, g_strdup_printf("%" PRIu64, record->hash));
  struct profile_record *front = array_items(records, struct profile_record);
  array_for (struct profile_record, record, records) {
    g_autofree char *hash = g_strdup_printf("%" PRIu64, record->hash);
    guint left = GPOINTER_TO_UINT(g_hash_table_lookup(accepted, hash));
    if (left && left < GPOINTER_TO_UINT(g_hash_table_lookup(claims, hash)) && strstr(output, record->name)) {
      struct profile_record mentioned = *record;
      *record = *front;
      *front++ = mentioned;
    }
  }
}

// A record that is named with its hash comes first, so that one with the same hash cannot take its place.
// With a linker's output, only the context-sensitive records count.
static struct reach measure(char *profile, GHashTable *accepted, const char *linker_output) {
  struct reach reach = {.only_static_missed = true};
  g_autoptr(GArray) unnamed = array_new(struct profile_record);
  for (struct profile_record record; profile_take_record(&profile, &record);) {
    if (record.count == 0 || (linker_output && record.hash >> CONTEXT_BIT != 1))
      continue;
    g_autofree char *key = g_strdup_printf("%s Hash: %" PRIu64, record.name, record.hash);
    if (take_key(accepted, key)) {
      take_key(accepted, strrchr(key, ' ') + 1);
      reach_add(&reach, record.name, record.count, true);
    } else {
      g_array_append_val(unnamed, record);
    }
  }
  if (linker_output)
    put_mentioned_first(unnamed, accepted, linker_output);
  array_for (const struct profile_record, record, unnamed) {
    g_autofree char *hash = g_strdup_printf("%" PRIu64, record->hash);
    bool reached = take_key(accepted, hash) || take_key(accepted, record->name);
    reach_add(&reach, record->name, record->count, reached);
    reach.only_static_missed &= reached || strpbrk(record->name, ";:");
  }
  return reach;
}

struct reach reach_of_compiles(char *profile, char *accepted) {
  g_autoptr(GHashTable) functions = string_set_new();
  for (char *line; (line = take_line(&accepted));)
    add_key(functions, g_strdup(line));
  return measure(profile, functions, NULL);
}

// A hash is written in one piece, but another thread's digits may touch it on either side.
struct reach reach_of_links(char *profile, const char *output) {
  g_autoptr(GHashTable) hashes = string_set_new();
  size_t digits = 0;
  for (const char *next = output; *next; next++) {
    digits = g_ascii_isdigit(*next) ? digits + 1 : 0;
    if (digits >= HASH_DIGITS)
      add_key(hashes, g_strndup(next + 1 - HASH_DIGITS, HASH_DIGITS));
  }
  g_autofree char *copy = g_strdup(output);
  char *rest = copy;
  for (char *line; (line = take_line(&rest));)
    if (g_str_has_prefix(line, ACCEPTED_PREFIX))
      add_key(hashes, g_strdup(g_strchomp(line + strlen(ACCEPTED_PREFIX))));
  return measure(profile, hashes, output);
}

double reach_share(const struct reach *reach) {
  return reach->counts > 0 ? reach->reached_counts / reach->counts : 0;
}

bool reach_is_enough(const struct reach *reach) {
  return reach->functions && reach->reached_functions >= MIN_REACH * reach->functions &&
         reach_share(reach) >= MIN_REACH;
}

char *reach_describe(const struct reach *reach) {
  return g_strdup_printf("reached %u of the %u functions that ran and %.1f%% of their counts",
                         reach->reached_functions, reach->functions, 100 * reach_share(reach));
}

json_t *reach_json(const struct reach *reach, const char *demangler) {
  g_autoptr(GPtrArray) names = strings_new();
  for (size_t i = 0; i < LISTED_MISSES; i++)
    strings_add(names, reach->misses[i].name);
  g_autoptr(GPtrArray) shown = demangle_all(demangler, names);
  json_t *misses = json_array();
  for (size_t i = 0; i < shown->len; i++)
    json_array_append_new(misses, json_pack("{s:o,s:f}", "name", json_text(shown->pdata[i]), "count_share",
                                            reach->misses[i].count / MAX(reach->counts, 1)));
  return json_pack("{s:i,s:i,s:f,s:f,s:o}", "functions_trained", reach->functions, "functions_reached",
                   reach->reached_functions, "function_share",
                   (double)reach->reached_functions / MAX(reach->functions, 1), "count_share",
                   reach_share(reach), "hottest_misses", misses);
}

void reach_clear(struct reach *reach) {
  for (size_t i = 0; i < LISTED_MISSES; i++)
    g_free(reach->misses[i].name);
}

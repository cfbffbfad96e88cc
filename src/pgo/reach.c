#include "pgo/reach.h"

#include "base/strings.h"

#include <string.h>

#define ACCEPTED_PREFIX "Dump Function "

// A context-sensitive hash has bit 60 set and none above.
enum { HASH_DIGITS = 19 };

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

static char *take_value(char **text) {
  char *line = NULL;
  while ((line = take_line(text)) && (*line == '#' || *line == ':'))
    continue;
  return line;
}

// A record is its name, its hash, the number of its counters, those, any value profile, and an empty line.
static const char *take_record(char **text, const char **hash, double *count) {
  const char *name = take_value(text);
  *hash = take_value(text);
  const char *counters = take_value(text);
  if (!counters)
    return NULL;
  *count = 0;
  guint64 left = g_ascii_strtoull(counters, NULL, 10);
  for (const char *line; (line = take_value(text)) && *line; left -= left > 0)
    *count += left ? g_ascii_strtod(line, NULL) : 0;
  return name;
}

static struct reach measure(char *profile, GHashTable *accepted, bool by_name) {
  struct reach reach = {.only_static_missed = true};
  const char *hash = NULL, *hottest = NULL;
  double count = 0, hottest_count = 0;
  for (const char *name; (name = take_record(&profile, &hash, &count));) {
    if (count == 0)
      continue;
    reach.functions++;
    reach.counts += count;
    g_autofree char *key = by_name ? g_strconcat(name, " Hash: ", hash, NULL) : g_strdup(hash);
    if (g_hash_table_contains(accepted, key)) {
      reach.reached_functions++;
      reach.reached_counts += count;
      continue;
    }
    reach.only_static_missed &= strchr(name, ';') != NULL;
    if (count > hottest_count) {
      hottest = name;
      hottest_count = count;
    }
  }
  reach.hottest_miss = g_strdup(hottest);
  return reach;
}

struct reach reach_of_compiles(char *profile, char *accepted) {
  g_autoptr(GHashTable) functions = g_hash_table_new(g_str_hash, g_str_equal);
  for (char *line; (line = take_line(&accepted));)
    g_hash_table_add(functions, line);
  return measure(profile, functions, true);
}

// A hash is written in one piece, but another thread's digits may touch it on either side.
struct reach reach_of_links(char *profile, const char *output) {
  g_autoptr(GHashTable) hashes = string_set_new();
  size_t digits = 0;
  for (const char *next = output; *next; next++) {
    digits = g_ascii_isdigit(*next) ? digits + 1 : 0;
    if (digits >= HASH_DIGITS)
      g_hash_table_add(hashes, g_strndup(next + 1 - HASH_DIGITS, HASH_DIGITS));
  }
  return measure(profile, hashes, false);
}

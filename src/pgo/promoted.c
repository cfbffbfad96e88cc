// A function may be inlined away, or share its name with one of another module. So it is the hashes that are
// paired, each old one with the new one that most of its functions have.
#include "pgo/promoted.h"

#include "base/pair_counts.h"
#include "base/strings.h"
#include "pgo/profile_text.h"

#include <inttypes.h>

#define MARK ".llvm."

// The name without its hash, or NULL if it has none.
static char *split_name(const char *name, uint64_t *hash) {
  const char *mark = strstr(name, MARK);
  *hash = mark ? g_ascii_strtoull(mark + strlen(MARK), NULL, 10) : 0;
  return mark ? g_strndup(name, (size_t)(mark - name)) : NULL;
}

static void count_votes(const char *text, const GPtrArray *names, struct pair_counts *votes) {
  g_autoptr(GHashTable) present =
      g_hash_table_new_full(g_str_hash, g_str_equal, g_free, (GDestroyNotify)g_ptr_array_unref);
  uint64_t old = 0, hash = 0;
  for (guint i = 0; i < names->len; i++) {
    g_autofree char *name = split_name(names->pdata[i], &hash);
    if (name && !g_hash_table_contains(present, name))
      g_hash_table_insert(present, g_strdup(name), g_ptr_array_new());
    if (name)
      g_ptr_array_add(g_hash_table_lookup(present, name), names->pdata[i]);
  }
  g_autofree char *copy = g_strdup(text);
  char *rest = copy;
  for (struct profile_record record; profile_take_record(&rest, &record);) {
    g_autofree char *name = split_name(record.name, &old);
    const GPtrArray *namesakes = name ? g_hash_table_lookup(present, name) : NULL;
    for (guint i = 0; namesakes && i < namesakes->len; i++) {
      g_free(split_name(namesakes->pdata[i], &hash));
      // A module whose hash is still there has not changed.
      pair_counts_add(votes, old, hash, old == hash ? UINT32_MAX : 1);
    }
  }
}

static gboolean append_new_hash(const GMatchInfo *match, GString *text, void *winners) {
  g_autofree char *digits = g_match_info_fetch(match, 0);
  uint64_t old = g_ascii_strtoull(digits, NULL, 10);
  const struct pair_count *winner = g_hash_table_lookup(winners, &old);
  g_string_append_printf(text, "%" PRIu64, winner ? winner->to : old);
  return FALSE;
}

char *promoted_names_update(const char *text, const GPtrArray *names) {
  struct pair_counts votes = {0};
  count_votes(text, names, &votes);
  g_autoptr(GHashTable) winners = g_hash_table_new(g_int64_hash, g_int64_equal);
  pair_counts_for (vote, &votes) {
    const struct pair_count *best = g_hash_table_lookup(winners, &vote->from);
    if (!best || vote->count > best->count)
      g_hash_table_replace(winners, (void *)&vote->from, (void *)vote);
  }
  g_autoptr(GRegex) hashes = g_regex_new("(?<=\\.llvm\\.)[0-9]+", G_REGEX_RAW | G_REGEX_OPTIMIZE, 0, NULL);
  g_autofree char *updated = g_regex_replace_eval(hashes, text, -1, 0, 0, append_new_hash, winners, NULL);
  pair_counts_clear(&votes);
  return g_str_equal(updated, text) ? NULL : g_steal_pointer(&updated);
}

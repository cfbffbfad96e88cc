#include "port/summary.h"

#include "base/arrays.h"

enum { LISTED = 8 };

static const char *const fate_keys[FATES] = {"matched", "renamed", "different_source", "missing"};

static json_t *describe(const struct ported *item, const char *side) {
  json_t *partners = json_array();
  for (guint i = 0; i < item->partners->len; i++)
    json_array_append_new(partners, json_text(((struct ported *)item->partners->pdata[i])->definition.name));
  return json_pack("{s:o,s:o,s:o,s:s,s:f,s:o}", "name", json_text(item->definition.name), "shown",
                   json_text(item->shown_name), "place", json_text(item->definition.place), "in", side,
                   "count", item->count, "partners", partners);
}

static int by_falling_count(const void *left, const void *right) {
  return COMPARE((*(const struct ported *const *)right)->count, (*(const struct ported *const *)left)->count);
}

static json_t *describe_fate(enum fate fate, const GPtrArray *records, const GArray *functions,
                             double total) {
  json_t *list = json_array();
  json_int_t number = 0;
  double count = 0;
  for (guint i = 0; i < records->len; i++) {
    const struct ported *record = records->pdata[i];
    if (record->fate != fate)
      continue;
    number++;
    count += record->count;
    if (fate != FATE_MATCHED)
      json_array_append_new(list, describe(record, "profile"));
  }
  array_for (const struct ported, function, functions)
    if (fate == FATE_MISSING && function->fate == fate) {
      number++;
      json_array_append_new(list, describe(function, "target"));
    }
  return json_pack("{s:I,s:f,s:f,s:o}", "functions", number, "counts", count, "count_share",
                   count / MAX(total, 1), "list", list);
}

void port_summarize(json_t *report, const GArray *records, const GArray *functions) {
  g_autoptr(GPtrArray) own = g_ptr_array_new();
  double total = 0, elsewhere = 0;
  array_for (struct ported, record, records) {
    bool is_own = record->is_of_sources || record->fate != FATE_MISSING;
    *(is_own ? &total : &elsewhere) += record->count;
    if (is_own)
      g_ptr_array_add(own, record);
  }
  g_ptr_array_sort(own, by_falling_count);
  for (enum fate fate = 0; fate < FATES; fate++)
    json_object_set_new(report, fate_keys[fate], describe_fate(fate, own, functions, total));
  json_t *ambiguous = json_array();
  json_int_t with_counts = 0;
  array_for (const struct ported, function, functions) {
    with_counts += function->partners->len > 0;
    if (function->is_ambiguous)
      json_array_append_new(ambiguous, describe(function, "target"));
  }
  json_object_update_new(report,
                         json_pack("{s:o,s:i,s:I,s:{s:i,s:f}}", "ambiguous", ambiguous, "target_functions",
                                   functions->len, "target_functions_with_counts", with_counts,
                                   "of_other_sources", "functions", records->len - own->len, "count_share",
                                   elsewhere / MAX(total + elsewhere, 1)));
}

double port_share(const json_t *report) {
  return json_number_at(json_object_get(report, "matched"), "count_share") +
         json_number_at(json_object_get(report, "renamed"), "count_share");
}

static void append_list(GString *text, const char *title, const json_t *list, bool only_counted) {
  for (size_t i = 0; i < MIN(json_array_size(list), LISTED); i++) {
    const json_t *item = json_array_get(list, i);
    if (only_counted && json_number_at(item, "count") == 0)
      return;
    g_string_append_printf(text, "%s  %-22s %.150s\n", i ? "" : title, json_string_at(item, "place"),
                           json_string_at(item, "shown"));
  }
}

char *port_summary_text(const json_t *report) {
  GString *text = g_string_new(NULL);
  g_string_append_printf(text, "%-18s %10s %9s\n", "", "functions", "counts");
  for (enum fate fate = 0; fate < FATES; fate++) {
    const json_t *row = json_object_get(report, fate_keys[fate]);
    g_autofree char *label = g_strdelimit(g_strdup(fate_keys[fate]), "_", ' ');
    g_string_append_printf(text, "%-18s %10.0f %8.3f%%\n", label, json_number_at(row, "functions"),
                           100 * json_number_at(row, "count_share"));
  }
  append_list(text, "The hottest with different source:\n",
              json_object_get(json_object_get(report, "different_source"), "list"), true);
  append_list(text, "The hottest that the target lacks:\n",
              json_object_get(json_object_get(report, "missing"), "list"), true);
  const json_t *ambiguous = json_object_get(report, "ambiguous"),
               *other = json_object_get(report, "of_other_sources");
  g_autofree char *title = g_strdup_printf(
      "%zu function(s) are ambiguous, and got the sum of several records:\n", json_array_size(ambiguous));
  append_list(text, title, ambiguous, false);
  if (json_number_at(other, "functions") > 0)
    g_string_append_printf(text,
                           "Not counted: %.0f function(s) of other sources, with %.1f%% of the profile.\n",
                           json_number_at(other, "functions"), 100 * json_number_at(other, "count_share"));
  double failed = json_number_at(json_object_get(report, "compiles"), "failed_for_this_machine");
  if (failed > 0)
    g_string_append_printf(
        text, "%.0f file(s) do not compile for this machine, so their functions were paired by name alone.\n",
        failed);
  return g_string_free(text, FALSE);
}

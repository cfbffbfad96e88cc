#include "bench/machines.h"

#include "base/arrays.h"
#include "base/error.h"
#include "bench/statistics.h"

#include <math.h>

static char *identity(const json_t *result) {
  const char *program = json_string_at(result, "program");
  return g_strjoin(" ", json_text_at(result, "workload"), json_text_at(result, "mode"),
                   program ? program : json_text_at(result, "command"), NULL);
}

// Ratios can be merged only if they are to the same reference.
static void add_machine(json_t *groups, const char *path) {
  json_auto_t *document = json_read(path);
  const json_t *results = json_object_get(document, "results");
  if (json_number_at(document, "version") > 1 || !json_array_size(results))
    fatal("%s has no results of this turboprop. Name files that `turboprop bench --json` wrote.", path);
  g_autofree char *reference = g_strdup("");
  size_t i = 0;
  json_t *result = NULL;
  json_array_foreach(results, i, result) {
    if (!(json_number_at(result, "low") > 0 && json_number_at(result, "ratio") > 0))
      fatal("%s has a result without a ratio. Name files that `turboprop bench --json` wrote.", path);
    g_autofree char *name = identity(result);
    bool is_reference = g_str_equal(json_text_at(result, "verdict"), verdict_name(VERDICT_REFERENCE));
    if (is_reference) {
      g_free(reference);
      reference = g_strdup(name);
    }
    // The reference may be listed again, as a control.
    g_autofree char *key =
        g_strconcat(name, !is_reference && g_str_equal(name, reference) ? " again" : "", NULL);
    if (!json_object_get(groups, key))
      json_object_set_new(groups, key, json_pack("{s:s,s:[]}", "reference", reference, "results"));
    json_t *group = json_object_get(groups, key);
    if (!g_str_equal(json_text_at(group, "reference"), reference))
      fatal("%s compares `%s` with another reference than an earlier file does. Put the same one first on "
            "every machine.",
            path, g_strstrip(name));
    json_array_append(json_object_get(group, "results"), result);
  }
}

static json_t *merge_results(const json_t *results) {
  const json_t *first = json_array_get(results, 0);
  json_t *merged = json_object(), *ratios = json_array();
  for (const char *const *key = (const char *const[]){"workload", "mode", "program", "command", NULL}; *key;
       key++)
    if (json_object_get(first, *key))
      json_object_set(merged, *key, json_object_get(first, *key));
  g_autoptr(GArray) values = array_new(double);
  double low = INFINITY, high = 0;
  bool differs = false;
  for (size_t i = 0; i < json_array_size(results); i++) {
    const json_t *result = json_array_get(results, i);
    array_add(values, double, json_number_at(result, "ratio"));
    json_array_append(ratios, json_object_get(result, "ratio"));
    low = MIN(low, json_number_at(result, "low"));
    high = MAX(high, json_number_at(result, "high"));
    differs |= json_is_true(json_object_get(result, "output_differs"));
  }
  bool is_reference = g_str_equal(json_text_at(first, "verdict"), verdict_name(VERDICT_REFERENCE));
  json_object_update_new(merged,
                         comparison_json(comparison_of(median(array_items(values, double), values->len), low,
                                                       high, is_reference)));
  json_object_update_new(merged, json_pack("{s:o,s:b}", "machine_ratios", ratios, "output_differs", differs));
  return merged;
}

json_t *machines_merge(const char *const *paths) {
  json_auto_t *groups = json_object();
  for (; *paths; paths++)
    add_machine(groups, *paths);
  json_t *merged = json_array(), *group = NULL;
  const char *key = NULL;
  json_object_foreach (groups, key, group) {
    json_array_append_new(merged, merge_results(json_object_get(group, "results")));
  }
  return merged;
}

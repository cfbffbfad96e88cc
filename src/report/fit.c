#include "report/report.h"

enum { LISTED_SOURCES = 5 };

static void append_measure(GString *text, const char *label, const json_t *measure) {
  if (!measure)
    return;
  g_string_append_printf(text, "%-30s %5.1f%% fits, and %.0f of %.0f functions\n", label,
                         100 * json_number_at(measure, "count_share"),
                         json_number_at(measure, "functions_reached"),
                         json_number_at(measure, "functions_trained"));
  size_t i = 0;
  const json_t *miss = NULL;
  json_array_foreach(json_object_get(measure, "hottest_misses"), i, miss) {
    g_string_append_printf(text, "  missed %5.1f%%  %s\n", 100 * json_number_at(miss, "count_share"),
                           json_string_at(miss, "name"));
  }
}

static void append_changes(GString *text, const char *label, const json_t *list) {
  size_t count = json_array_size(list);
  for (size_t i = 0; i < MIN(count, LISTED_SOURCES); i++)
    g_string_append_printf(text, "%s%s", i ? ", " : label, json_string_value(json_array_get(list, i)));
  if (count > LISTED_SOURCES)
    g_string_append_printf(text, " and %zu more", count - LISTED_SOURCES);
  if (count)
    g_string_append_c(text, '\n');
}

char *report_fit(const json_t *fit) {
  GString *text = g_string_new(NULL);
  const char *port = json_string_at(json_object_get(fit, "port"), "summary");
  g_string_append(text, port ? port : "");
  append_measure(text, port ? "Of the ported profile" : "Of the profile", json_object_get(fit, "pgo"));
  append_measure(text, "Of the context-sensitive one", json_object_get(fit, "cspgo"));
  append_measure(text, "Of the layout", json_object_get(fit, "propeller"));
  const json_t *changed = json_object_get(fit, "changed");
  append_changes(text, "Sources that changed since the training: ", json_object_get(changed, "sources"));
  append_changes(text, "Settings that changed since the training: ", json_object_get(changed, "settings"));
  return g_string_free(text, FALSE);
}

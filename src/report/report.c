#include "report/report.h"

#include <stdbool.h>

char *report_interval(const json_t *comparison) {
  if (g_str_equal(json_text_at(comparison, "verdict"), "reference"))
    return g_strdup("1");
  return g_strdup_printf("%.3f [%.3f, %.3f] %s", json_number_at(comparison, "ratio"),
                         json_number_at(comparison, "low"), json_number_at(comparison, "high"),
                         json_text_at(comparison, "verdict"));
}

bool report_ships(const json_t *report, const json_t *stage) {
  return json_equal(json_object_get(report, "shipped"), json_object_get(stage, "name"));
}

static void append_verdict(GString *text, const json_t *report, const json_t *stage) {
  const char *name = json_text_at(stage, "name"), *verdict = json_text_at(stage, "verdict");
  if (g_str_equal(verdict, "reference"))
    g_string_append(text, "The baseline ships: no stage improved on it.");
  else if (g_str_equal(verdict, "faster"))
    g_string_append_printf(text, "The %s stage ships: %s takes %.1f%% less time than the baseline.", name,
                           json_text_at(report, "binary"), 100 * (1 - json_number_at(stage, "ratio")));
  else
    g_string_append_printf(text, "The %s stage ships, but the benchmark shows no gain over the baseline.",
                           name);
}

// The verdict, and what a reader must know to judge it, a sentence to a line.
char *report_summary(const json_t *report) {
  GString *text = g_string_new(NULL);
  size_t i = 0;
  const json_t *stage = NULL, *benchmark = json_object_get(report, "benchmark");
  if (!json_is_object(benchmark))
    g_string_append_printf(text, "The %s stage ships. It was not timed; --bench does that.",
                           json_text_at(report, "shipped"));
  json_array_foreach(json_object_get(report, "stages"), i, stage) {
    if (report_ships(report, stage))
      append_verdict(text, report, stage);
  }
  json_array_foreach(json_object_get(report, "stages"), i, stage) {
    const char *faster = json_string_value(json_array_get(json_object_get(stage, "slower_than"), 0));
    if (faster)
      g_string_append_printf(text, "\nThe %s stage is measurably slower than %s.",
                             json_text_at(stage, "name"), faster);
  }
  json_array_foreach(json_object_get(report, "failed_check"), i, stage) {
    g_string_append_printf(text, "\nThe %s stage failed the check.", json_string_value(stage));
  }
  const char *name = NULL;
  json_object_foreach (json_object_get(report, "left_out"), name, stage) {
    g_string_append_printf(text, "\nThere is no %s stage: %s.", name, json_string_value(stage));
  }
  json_array_foreach(json_object_get(report, "trials"), i, stage) {
    if (json_is_true(json_object_get(stage, "kept")))
      g_string_append_printf(text, "\nThe propeller stage is the %s variant, which an earlier timing chose.",
                             json_text_at(stage, "name"));
  }
  if (json_is_object(benchmark))
    g_string_append_printf(text,
                           "\nRatios are of %s: the median of %.0f paired rounds, with its 95%% interval.",
                           json_text_at(benchmark, "measure"), json_number_at(benchmark, "rounds"));
  if (json_is_true(json_object_get(benchmark, "is_training")))
    g_string_append(
        text, "\nThe benchmark is the training, which overstates the gain. Give --bench another workload.");
  return g_string_free(text, FALSE);
}

char *report_text(const json_t *report) {
  GString *text = g_string_new(NULL);
  if (json_object_get(report, "fit")) {
    g_autofree char *fit = report_fit(json_object_get(report, "fit"));
    g_string_append(text, fit);
  }
  if (json_array_size(json_object_get(report, "stages")))
    g_string_append_printf(text, "%-10s  %-35s  %s\n", "stage", "time against baseline", "time against pgo");
  size_t i = 0;
  const json_t *stage = NULL;
  json_array_foreach(json_object_get(report, "stages"), i, stage) {
    g_autofree char *against_baseline = report_interval(stage),
                    *against_pgo = report_interval(json_object_get(stage, "against_pgo"));
    g_string_append_printf(text, "%-10s  %-35s  %s\n", json_text_at(stage, "name"), against_baseline,
                           against_pgo);
  }
  g_autofree char *sentences = report_summary(report);
  g_string_append_printf(text, "\n%s\n", sentences);
  return g_string_free(text, FALSE);
}

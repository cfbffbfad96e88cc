#include "report/report.h"

#include <stdbool.h>

static char *interval(const json_t *comparison) {
  if (g_str_equal(json_string_at(comparison, "verdict"), "reference"))
    return g_strdup("1");
  return g_strdup_printf("%.3f [%.3f, %.3f] %s", json_number_at(comparison, "ratio"),
                         json_number_at(comparison, "low"), json_number_at(comparison, "high"),
                         json_string_at(comparison, "verdict"));
}

static bool is_shipped(const json_t *report, const json_t *stage) {
  return json_equal(json_object_get(report, "shipped"), json_object_get(stage, "name"));
}

static void append_verdict(GString *text, const json_t *report, const json_t *stage) {
  const char *name = json_string_at(stage, "name"), *verdict = json_string_at(stage, "verdict");
  if (g_str_equal(verdict, "reference"))
    g_string_append(text, "The baseline ships: no stage improved on it.");
  else if (g_str_equal(verdict, "faster"))
    g_string_append_printf(text, "The %s stage ships: %s takes %.1f%% less time than the baseline.", name,
                           json_string_at(report, "binary"), 100 * (1 - json_number_at(stage, "ratio")));
  else
    g_string_append_printf(text, "The %s stage ships, but the benchmark shows no gain over the baseline.",
                           name);
}

// The verdict, and what a reader must know to judge it, a sentence to a line.
static char *summary(const json_t *report) {
  GString *text = g_string_new(NULL);
  size_t i = 0;
  const json_t *stage = NULL, *benchmark = json_object_get(report, "benchmark");
  if (json_is_null(benchmark))
    g_string_append_printf(text, "The %s stage ships. It was not timed; --bench does that.",
                           json_string_at(report, "shipped"));
  json_array_foreach(json_object_get(report, "stages"), i, stage) {
    if (is_shipped(report, stage))
      append_verdict(text, report, stage);
  }
  json_array_foreach(json_object_get(report, "stages"), i, stage) {
    const char *faster = json_string_value(json_array_get(json_object_get(stage, "slower_than"), 0));
    if (faster)
      g_string_append_printf(text, "\nThe %s stage is measurably slower than %s.",
                             json_string_at(stage, "name"), faster);
  }
  json_array_foreach(json_object_get(report, "failed_check"), i, stage) {
    g_string_append_printf(text, "\nThe %s stage failed the check.", json_string_value(stage));
  }
  const char *name = NULL;
  json_object_foreach (json_object_get(report, "left_out"), name, stage) {
    g_string_append_printf(text, "\nThere is no %s stage: %s.", name, json_string_value(stage));
  }
  if (!json_is_null(benchmark))
    g_string_append_printf(text,
                           "\nRatios are of %s: the median of %.0f paired rounds, with its 95%% interval.",
                           json_string_at(benchmark, "measure"), json_number_at(benchmark, "rounds"));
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
    g_autofree char *against_baseline = interval(stage),
                    *against_pgo = interval(json_object_get(stage, "against_pgo"));
    g_string_append_printf(text, "%-10s  %-35s  %s\n", json_string_at(stage, "name"), against_baseline,
                           against_pgo);
  }
  g_autofree char *sentences = summary(report);
  g_string_append_printf(text, "\n%s\n", sentences);
  return g_string_free(text, FALSE);
}

// The arguments are escaped, so that commands and names stay text.
G_GNUC_PRINTF(2, 3) static void append_markup(GString *page, const char *format, ...) {
  va_list arguments;
  va_start(arguments, format);
  g_autofree char *markup = g_markup_vprintf_escaped(format, arguments);
  va_end(arguments);
  g_string_append(page, markup);
}

char *report_html(const json_t *report) {
  GString *page = g_string_new(
      "<!doctype html>\n<html lang=en>\n<meta charset=utf-8>\n"
      "<meta name=viewport content='width=device-width'>\n<style>\n"
      ":root { color-scheme: light dark; font: 16px/1.5 system-ui, sans-serif }\n"
      "body { max-width: 60rem; margin: 2rem auto; padding: 0 1rem }\n"
      "table { border-collapse: collapse; width: 100% }\n"
      "th, td { text-align: left; padding: .3rem .8rem .3rem 0; border-bottom: 1px solid #8886 }\n"
      "p { white-space: pre-line; overflow-wrap: anywhere } .shipped { font-weight: bold }\n"
      "</style>\n");
  g_autofree char *sentences = summary(report);
  append_markup(page, "<title>%s: turboprop</title>\n<h1>%s</h1>\n<p>%s</p>\n",
                json_string_at(report, "binary"), json_string_at(report, "binary"), sentences);
  g_string_append(page, "<table>\n<tr><th>Stage<th>Time against baseline<th>Time against pgo\n");
  size_t i = 0;
  const json_t *row = NULL;
  json_array_foreach(json_object_get(report, "stages"), i, row) {
    g_autofree char *against_baseline = interval(row),
                    *against_pgo = interval(json_object_get(row, "against_pgo"));
    append_markup(page, "<tr class='%s'><td>%s<td>%s<td>%s\n", is_shipped(report, row) ? "shipped" : "",
                  json_string_at(row, "name"), against_baseline, against_pgo);
  }
  const char *command = json_string_at(json_object_get(report, "benchmark"), "command");
  append_markup(page, "</table>\n<p>Benchmark: <code>%s</code>\nCompiler: %s</p>\n",
                command ? command : "none", json_string_at(report, "compiler"));
  g_string_append(page, "<h2>Steps</h2>\n<table>\n<tr><th>Step<th>Seconds<th>Proof\n");
  json_array_foreach(json_object_get(report, "steps"), i, row) {
    const char *proof = json_string_at(row, "proof");
    append_markup(page, "<tr><td>%s<td>%.1f<td>%s\n", json_string_at(row, "name"),
                  json_number_at(row, "seconds"), proof ? proof : "");
  }
  g_string_append(page, "</table>\n</html>\n");
  return g_string_free(page, FALSE);
}

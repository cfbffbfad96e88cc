#include "bench/tables.h"

#include "base/strings.h"
#include "bench/counters.h"
#include "bench/statistics.h"

enum { MEBIBYTE = 1 << 20 };

char *result_label(const json_t *result) {
  const char *workload = json_text_at(result, "workload"), *mode = json_text_at(result, "mode");
  if (!json_string_at(result, "program"))
    return g_strdup(json_text_at(result, "command"));
  return g_strconcat(workload, *mode ? "/" : "", mode, *workload || *mode ? ": " : "",
                     json_text_at(result, "program"), NULL);
}

// Merged results have no times, as those differ between machines.
static char *costs(const json_t *result, const char *between) {
  if (!json_object_get(result, "median_seconds"))
    return g_strdup_printf("%10s%s%10s%s%9s", "", between, "", between, "");
  return g_strdup_printf("%7.2f ms%s%7.2f ms%s%5.0f MiB", 1000 * json_number_at(result, "median_seconds"),
                         between, 1000 * json_number_at(result, "cpu_seconds"), between,
                         json_number_at(result, "peak_bytes") / (double)MEBIBYTE);
}

static void append_notes(GString *text, const json_t *result, const char *label) {
  if (g_str_equal(json_text_at(result, "verdict"), verdict_name(VERDICT_NO_DIFFERENCE)))
    g_string_append_printf(text, "%s: it could still be up to %.1f%% faster or %.1f%% slower.\n", label,
                           100 * (1 - json_number_at(result, "low")),
                           100 * (json_number_at(result, "high") - 1));
  if (json_is_true(json_object_get(result, "output_differs")))
    g_string_append_printf(text, "%s: its output differs from the reference's.\n", label);
}

static void append_counters(GString *text, const json_t *result, const char *label) {
  json_t *counters = json_object_get(result, "counters"), *count = NULL;
  if (!json_object_get(counters, event_name(0)))
    return;
  g_string_append_printf(text, "%s:", label);
  const char *name = NULL;
  json_object_foreach (counters, name, count) {
    g_string_append_printf(text, " %.4g %s", json_number_value(count), name);
  }
  g_string_append_c(text, '\n');
}

char *table_text(const json_t *results) {
  GString *text = g_string_new(NULL);
  g_autoptr(GString) notes = g_string_new(NULL);
  g_string_printf(text, "%10s  %10s  %9s  %6s  %5s  %-14s  %-13s  %s\n", "wall", "CPU", "memory", "rounds",
                  "ratio", "95% interval", "verdict", "command");
  for (size_t i = 0; i < json_array_size(results); i++) {
    const json_t *result = json_array_get(results, i);
    g_autofree char *label = result_label(result), *cost = costs(result, "  ");
    g_string_append_printf(text, "%s  %6.0d  %.3f  [%.3f, %.3f]  %-13s  %s\n", cost,
                           (int)json_number_at(result, "rounds"), json_number_at(result, "ratio"),
                           json_number_at(result, "low"), json_number_at(result, "high"),
                           json_text_at(result, "verdict"), label);
    append_counters(notes, result, label);
    append_notes(notes, result, label);
  }
  return g_string_free(g_string_append(text, notes->str), FALSE);
}

// A spreadsheet would take text that starts with one of these for a formula.
static void append_cell(GString *text, const json_t *value) {
  if (json_is_number(value)) {
    g_string_append_printf(text, "%.10g", json_number_value(value));
  } else if (json_is_boolean(value)) {
    g_string_append(text, json_is_true(value) ? "true" : "false");
  } else if (json_string_length(value)) {
    g_autoptr(GString) cell = g_string_new(json_string_value(value));
    g_string_replace(cell, "\"", "\"\"", 0);
    g_string_append_printf(text, "\"%s%s\"", strchr("=+-@\t\r", *cell->str) ? "'" : "", cell->str);
  }
}

char *table_csv(const json_t *results) {
  const char *const *keys =
      STRINGS("workload", "mode", "program", "command", "ratio", "low", "high", "verdict", "rounds",
              "median_seconds", "cpu_seconds", "peak_bytes", "output_differs");
  g_autofree char *heading = g_strjoinv(",", (char **)keys);
  GString *text = g_string_append_c(g_string_new(heading), '\n');
  for (size_t i = 0; i < json_array_size(results); i++)
    for (const char *const *key = keys; *key; key++) {
      append_cell(text, json_object_get(json_array_get(results, i), *key));
      g_string_append_c(text, key[1] ? ',' : '\n');
    }
  return g_string_free(text, FALSE);
}

static char *markdown_text(const char *plain) {
  GString *text = g_string_new(NULL);
  for (; *plain; plain++) {
    if (strchr("\\`*_[]<>|&~$#!@", *plain))
      g_string_append_c(text, '\\');
    g_string_append_c(text, g_ascii_iscntrl(*plain) ? ' ' : *plain);
  }
  return g_string_free(text, FALSE);
}

char *table_markdown(const json_t *results) {
  GString *text = g_string_new(
      "| Command | Ratio | 95% interval | Verdict | Wall | CPU | Memory |\n|---|--:|---|---|--:|--:|--:|\n");
  g_autoptr(GString) notes = g_string_new(NULL);
  for (size_t i = 0; i < json_array_size(results); i++) {
    const json_t *result = json_array_get(results, i);
    g_autofree char *plain = result_label(result), *label = markdown_text(plain),
                    *cost = costs(result, " | ");
    g_string_append_printf(text, "| %s | %.3f | [%.3f, %.3f] | %s | %s |\n", label,
                           json_number_at(result, "ratio"), json_number_at(result, "low"),
                           json_number_at(result, "high"), json_text_at(result, "verdict"), cost);
    g_autofree char *item = g_strconcat("- ", label, NULL);
    append_notes(notes, result, item);
  }
  g_string_append_printf(text, "%s%s", notes->len ? "\n" : "", notes->str);
  return g_string_free(text, FALSE);
}

// The page has no script, and every name and command in it goes through append_markup.
#include "base/embed.h"
#include "report/report.h"

EMBED_FILE(page_style, PAGE_STYLE);

enum { MAP_COLUMNS = 64 };
static const double NEGLIGIBLE_SHARE = 0.001;

// GLib misreads a * in the format.
G_GNUC_PRINTF(2, 3) static void append_markup(GString *page, const char *format, ...) {
  va_list arguments;
  va_start(arguments, format);
  g_autofree char *markup = g_markup_vprintf_escaped(format, arguments);
  va_end(arguments);
  g_string_append(page, markup);
}

static void append_verdict(GString *page, const json_t *report) {
  g_autofree char *sentences = report_summary(report);
  char *rest = sentences;
  const char *verdict = strsep(&rest, "\n");
  append_markup(page, "<p class=faint>turboprop: %s</p>\n<h1>%s</h1>\n<p>%s</p>\n",
                json_text_at(report, "binary"), verdict, rest ? rest : "");
}

static void append_comparison(GString *page, const char *label, const json_t *comparison) {
  g_autofree char *text = report_interval(comparison);
  char *verdict = text;
  const char *figures = strsep(&verdict, "]");
  append_markup(page, "<td data-label='%s'><span class=number>%s%s</span> <small>%s</small>", label, figures,
                verdict ? "]" : "", verdict ? verdict : "");
}

static void append_stage(GString *page, const json_t *report, const json_t *stage, double longest) {

  double scale = 100 / longest, low = json_number_at(stage, "low");
  append_markup(page, "<tr class='%s'><td>%s<td class=chart><div class=bar><b style='width:%.1f%%'></b>",
                report_ships(report, stage) ? "shipped" : "", json_text_at(stage, "name"),
                scale * json_number_at(stage, "ratio"));
  append_markup(page, "<i style='left:%.1f%%;width:%.1f%%'></i></div>", scale * low,
                scale * (json_number_at(stage, "high") - low));
  append_comparison(page, "Against baseline", stage);
  append_comparison(page, "Against pgo", json_object_get(stage, "against_pgo"));
  g_autofree char *size = g_format_size((guint64)json_number_at(stage, "code_bytes"));
  if (json_object_get(stage, "code_bytes"))
    append_markup(page, "<td class=number data-label=Code>%s<td class=number data-label='To make'>%.0f s\n",
                  size, json_number_at(stage, "build_seconds"));
}

static void append_stages(GString *page, const json_t *report) {
  const json_t *stages = json_object_get(report, "stages");
  if (!json_array_size(stages))
    return;
  double longest = 1;
  for (size_t i = 0; i < json_array_size(stages); i++)
    longest = MAX(longest, json_number_at(json_array_get(stages, i), "high"));
  g_string_append(page, "<h2>Stages</h2>\n<table class=stacked>\n<tr><th>Stage<th>Time<th>Against "
                        "baseline<th>Against pgo<th>Code<th class=number>To make\n");
  for (size_t i = 0; i < json_array_size(stages); i++)
    append_stage(page, report, json_array_get(stages, i), longest);
  append_markup(page, "</table>\n<p class=faint>Benchmark: <code>%s</code></p>\n",
                json_text_at(json_object_get(report, "benchmark"), "command"));
}

// A rectangle for each run of equal digits.
static void append_cells(GString *page, const char *kind, const char *heat, size_t columns) {
  size_t count = strspn(heat, "01234567");
  columns = columns ? columns : MAX(count, 1);
  append_markup(page, "<svg class=%s aria-hidden=true viewBox='0 0 %zu %zu' preserveAspectRatio=none>", kind,
                columns, MAX((count + columns - 1) / columns, 1));
  for (size_t start = 0, end = 0; start < count; start = end) {
    while (++end < count && end % columns && heat[end] == heat[start])
      continue;
    append_markup(page, "<rect x='%zu' y='%zu' width='%zu' height='1' style='fill:var(--%c)'/>",
                  start % columns, start / columns, end - start, heat[start]);
  }
  g_string_append(page, "</svg>");
}

static char *count_text(double count) {
  return count >= 1e7 ? g_strdup_printf("%.1f million", count / 1e6) : g_strdup_printf("%.0f", count);
}

static void append_change(GString *page, const char *label, double before, double after) {
  g_autofree char *earlier = count_text(before), *later = count_text(after);
  append_markup(page, "<tr><td style='white-space:normal'>%s<td>%s<td>%s<td class=number>%+.0f%%\n", label,
                earlier, later, 100 * (after / MAX(before, 1) - 1));
}

static void append_heat_maps(GString *page, const json_t *picture) {
  const json_t *before = json_object_get(picture, "before"), *after = json_object_get(picture, "after");
  append_markup(page,
                "<h2>Where the benchmark runs in %s</h2>\n<p class=faint>Each square is %.0f bytes of code, "
                "in the order of their addresses.\nFrom never ",
                json_text_at(picture, "binary"), json_number_at(picture, "cell_bytes"));
  append_cells(page, "key", "01234567", 0);
  g_string_append(
      page,
      " to most often, by factors of 8.</p>\n<div class=pair><figure><figcaption>Before: pgo</figcaption>");
  append_cells(page, "map", json_text_at(before, "heat"), MAP_COLUMNS);
  g_string_append(page, "</figure>\n<figure><figcaption>After: propeller</figcaption>");
  append_cells(page, "map", json_text_at(after, "heat"), MAP_COLUMNS);
  g_string_append(page, "</figure></div>\n<table>\n<tr><th><th>Before<th>After<th>Change\n");
  static const char *const rows[][3] = {{"Pages with 99% of the work", "pages", "hot"},
                                        {"Pages touched", "pages", "touched"},
                                        {"Cache lines with 99% of the work", "lines", "hot"},
                                        {"Cache lines touched", "lines", "touched"}};
  for (size_t i = 0; i < G_N_ELEMENTS(rows); i++)
    append_change(page, rows[i][0], json_number_at(json_object_get(before, rows[i][1]), rows[i][2]),
                  json_number_at(json_object_get(after, rows[i][1]), rows[i][2]));
  append_change(page, "Taken branches", json_number_at(before, "taken_branches"),
                json_number_at(after, "taken_branches"));
  g_string_append(page, "</table>\n");
}

static void append_hottest(GString *page, const json_t *functions) {
  g_string_append(page, "<h2>The hottest functions</h2>\n<p class=faint>Their share of the bytes of code "
                        "that ran, and their blocks before and after. Open one for its block order.</p>\n");
  for (size_t i = 0; i < json_array_size(functions); i++) {
    const json_t *function = json_array_get(functions, i), *after = json_object_get(function, "after");
    append_markup(page,
                  "<details><summary><span class=title><span "
                  "class=share>%.1f%%</span><code>%s</code></span><span class=pair>",
                  100 * json_number_at(function, "share"), json_text_at(function, "name"));
    append_cells(page, "strip", json_text_at(json_object_get(function, "before"), "heat"), 0);
    append_cells(page, "strip", json_text_at(after, "heat"), 0);
    append_markup(page,
                  "</span></summary><p class=faint>%.0f bytes. A bar starts a part that lies "
                  "elsewhere.\n<code>%s</code></p></details>\n",
                  json_number_at(after, "bytes"), json_text_at(function, "blocks"));
  }
}

static void append_untrained(GString *page, const json_t *untrained) {
  const json_t *functions = json_object_get(untrained, "functions");
  g_string_append(page, "<h2>What the training never reached</h2>\n");
  if (!json_array_size(functions)) {
    g_string_append(page, "<p>The training ran all the code that the benchmark did.</p>\n");
    return;
  }
  double share = json_number_at(untrained, "share");
  append_markup(page,
                "<p>%.3g%% of the benchmark's work is in code that the training never ran, which is laid out "
                "as cold. %s</p>\n<table>\n<tr><th>Share<th>Function\n",
                100 * share,
                share < NEGLIGIBLE_SHARE ? "That is too little to matter."
                                         : "A training that covers it would help.");
  for (size_t i = 0; i < json_array_size(functions); i++)
    append_markup(page, "<tr><td>%.3g%%<td><code>%s</code>\n",
                  100 * json_number_at(json_array_get(functions, i), "share"),
                  json_text_at(json_array_get(functions, i), "name"));
  g_string_append(page, "</table>\n");
}

static void append_steps(GString *page, const json_t *report) {
  g_string_append(page,
                  "<h2>Steps and their proofs</h2>\n<table class=stacked>\n<tr><th>Step<th>Time<th>Proof\n");
  const json_t *steps = json_object_get(report, "steps");
  for (size_t i = 0; i < json_array_size(steps); i++) {
    const json_t *step = json_array_get(steps, i);
    append_markup(page, "<tr><td><b>%s</b><td class=number>%.1f s<td>%s\n", json_text_at(step, "name"),
                  json_number_at(step, "seconds"), json_text_at(step, "proof"));
  }
  append_markup(page, "</table>\n<p class=faint>%s</p>\n", json_text_at(report, "compiler"));
}

char *report_html(const json_t *report) {
  GString *page = g_string_new("<!doctype html>\n<html lang=en>\n<meta charset=utf-8>\n"
                               "<meta name=viewport content='width=device-width'>\n<style>\n");
  g_string_append_len(page, page_style, page_style_size);
  append_markup(page, "</style>\n<title>%s: turboprop</title>\n", json_text_at(report, "binary"));
  append_verdict(page, report);
  append_stages(page, report);
  g_autofree char *fit = report_fit(json_object_get(report, "fit"));
  if (*fit)
    append_markup(page, "<h2>How the stored profiles fit</h2>\n<pre>%s</pre>\n", fit);
  const json_t *pictures = json_object_get(report, "pictures");
  for (size_t i = 0; i < json_array_size(pictures); i++) {
    append_heat_maps(page, json_array_get(pictures, i));
    append_hottest(page, json_object_get(json_array_get(pictures, i), "hottest"));
    append_untrained(page, json_object_get(json_array_get(pictures, i), "untrained"));
  }
  append_steps(page, report);
  return g_string_free(g_string_append(page, "</html>\n"), FALSE);
}

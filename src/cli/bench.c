#include "base/error.h"
#include "base/files.h"
#include "base/progress.h"
#include "bench/machines.h"
#include "bench/suite.h"
#include "bench/tables.h"
#include "cli/cli.h"

#include <sched.h>
#include <stdio.h>
#include <stdlib.h>

static const struct usage usage = {
    .operands = "'CMD A' 'CMD B'...",
    .summary =
        "Times shell commands in interleaved rounds and compares each with the first: the median of the\n"
        "paired ratios, with its 95% interval. An interval that includes 1 is \"no difference\".",
    .examples = "  turboprop bench './old input.txt' './new input.txt'\n"
                "  turboprop bench --time 300 --precision 1 --fail-if-slower 2 './old big' './new big'\n"
                "  turboprop bench --suite suite.ini --json this-machine.json\n"
                "  turboprop bench --merge one.json other.json --markdown table.md\n",
};

// The time is a little under 30, so that the whole command keeps within that.
static struct bench_settings settings = {.seconds = 29, .warm_ups = 1};
static char *precision, *tolerance, *prepare, *pinned, *suite, *only, *json_path, *csv_path, *markdown_path;
static gboolean uses_cpu_time, merges, must_be_faster, must_agree;

static const GOptionEntry entries[] = {
    {"time", 0, 0, G_OPTION_ARG_DOUBLE, &settings.seconds,
     "Time to spend, if 6 rounds fit in it (default: 29)", "SECONDS"},
    {"rounds", 0, 0, G_OPTION_ARG_INT, &settings.rounds, "A fixed number of rounds instead", "N"},
    {"precision", 0, 0, G_OPTION_ARG_FILENAME, &precision, "Stops sooner, once each ratio is known to this",
     "PERCENT"},
    {"warmup", 0, 0, G_OPTION_ARG_INT, &settings.warm_ups,
     "Untimed runs of each command first (default and least: 1)", "N"},
    {"prepare", 0, 0, G_OPTION_ARG_FILENAME, &prepare, "Runs untimed before every run", "CMD"},
    {"pin", 0, 0, G_OPTION_ARG_FILENAME, &pinned, "Runs on these processors only, such as 2 or 0-3,8",
     "LIST"},
    {"cpu-time", 0, 0, G_OPTION_ARG_NONE, &uses_cpu_time, "Compares CPU time, not wall time", NULL},
    {"suite", 0, 0, G_OPTION_ARG_FILENAME, &suite, "Takes programs, workloads and modes from a file", "FILE"},
    {"only", 0, 0, G_OPTION_ARG_FILENAME, &only, "Runs this part of the suite, as WORKLOAD/MODE", "PATTERN"},
    {"merge", 0, 0, G_OPTION_ARG_NONE, &merges,
     "Merges the --json files of several machines, and runs nothing", NULL},
    {"json", 0, 0, G_OPTION_ARG_FILENAME, &json_path, "Also writes the results here", "FILE"},
    {"csv", 0, 0, G_OPTION_ARG_FILENAME, &csv_path, "The same, for a spreadsheet", "FILE"},
    {"markdown", 0, 0, G_OPTION_ARG_FILENAME, &markdown_path, "The same, as a Markdown table", "FILE"},
    {"fail-if-slower", 0, 0, G_OPTION_ARG_FILENAME, &tolerance,
     "Exits with 1 if a command is surely slower by more than this", "PERCENT"},
    {"fail-unless-faster", 0, 0, G_OPTION_ARG_NONE, &must_be_faster,
     "Exits with 1 unless every command is faster than the first", NULL},
    {"fail-if-output-differs", 0, 0, G_OPTION_ARG_NONE, &must_agree,
     "Exits with 1 if a command prints something else", NULL},
    {0},
};

// The commands inherit it.
static void pin(const char *list) {
  cpu_set_t processors, granted;
  CPU_ZERO(&processors);
  g_auto(GStrv) ranges = g_strsplit(list, ",", -1);
  for (char **range = ranges; *range; range++) {
    g_auto(GStrv) ends = g_strsplit(g_strstrip(*range), "-", 2);
    guint64 first = 0, last = 0;
    if (!*ends || !g_ascii_string_to_unsigned(ends[0], 10, 0, CPU_SETSIZE - 1, &first, NULL) ||
        !g_ascii_string_to_unsigned(ends[ends[1] != NULL], 10, first, CPU_SETSIZE - 1, &last, NULL))
      fatal_usage("--pin %s is no list of processors. Write it as 2 or 0-3,8.", list);
    for (; first <= last; first++)
      CPU_SET(first, &processors);
  }
  if (sched_setaffinity(0, sizeof processors, &processors) != 0 ||
      sched_getaffinity(0, sizeof granted, &granted) != 0 || !CPU_EQUAL(&processors, &granted))
    fatal_usage(
        "--pin %s names a processor that this process may not use. `taskset -cp $$` lists those that it may.",
        list);
}

static void check_options(char **operands) {
  size_t count = g_strv_length(operands);
  if (suite && (count || merges))
    fatal_usage("--suite takes its commands from the file. Leave out the others, and --merge.");
  if (!suite && count < (merges ? 1 : 2))
    fatal_usage("bench compares two or more commands, each in quotes. See `turboprop bench --help`.");
  if (only && !suite)
    fatal_usage("--only chooses a part of a --suite.");
  require_bench_size(settings.seconds, settings.rounds);
  char *outputs[] = {json_path, csv_path, markdown_path};
  for (size_t i = 0; i < G_N_ELEMENTS(outputs); i++)
    if (outputs[i]) {
      require_writable(outputs[i]);
      require_distinct(outputs[i], merges ? operands : (char *[]){suite, NULL});
    }
  settings.precision = precision ? read_percentage(precision, "--precision") : 0;
  settings.prepare = prepare;
  settings.compares_cpu_time = uses_cpu_time;
  if (pinned)
    pin(pinned);
}

static json_t *get_results(const char *const *operands) {
  if (merges)
    return machines_merge(operands);
  if (suite)
    return suite_run(suite, only, settings);
  progress_begin("timing");
  json_t *results = bench_commands(&settings, operands);
  progress_end();
  return results;
}

static void write_table(const char *path, char *(*make)(const json_t *), const json_t *results) {
  g_autofree char *table = path ? make(results) : NULL;
  if (table)
    file_write(path, table, -1);
}

static bool passes_gates(const json_t *result, double most_slower) {
  const char *verdict = json_text_at(result, "verdict"), *fault = NULL;
  if (tolerance && json_number_at(result, "low") > 1 + most_slower)
    fault = "is slower than --fail-if-slower allows";
  else if (must_be_faster && !g_str_equal(verdict, "reference") && !g_str_equal(verdict, "faster"))
    fault = "is not measurably faster";
  else if (must_agree && json_is_true(json_object_get(result, "output_differs")))
    fault = "has other output than the reference";
  g_autofree char *label = result_label(result);
  if (fault)
    progress_note("turboprop: `%s` %s", label, fault);
  return !fault;
}

int command_bench(char **argv) {
  g_auto(GStrv) operands = parse_options(argv, &usage, entries);
  check_options(operands);
  double most_slower = tolerance ? read_percentage(tolerance, "--fail-if-slower") : 0;
  json_t *results = get_results((const char *const *)operands);
  json_auto_t *document =
      json_pack("{s:i,s:O*,s:o}", "version", 1, "rounds",
                suite ? NULL : json_object_get(json_array_get(results, 0), "rounds"), "results", results);
  g_autofree char *table = table_text(results);
  fputs(table, stdout);
  fflush(stdout);
  if (json_path)
    json_write(json_path, document);
  write_table(csv_path, table_csv, results);
  write_table(markdown_path, table_markdown, results);
  bool passes = true;
  for (size_t i = 0; i < json_array_size(results); i++)
    passes &= passes_gates(json_array_get(results, i), most_slower);
  return passes ? EXIT_SUCCESS : EXIT_FAILURE;
}

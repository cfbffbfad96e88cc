#include "base/error.h"
#include "base/json.h"
#include "base/process.h"
#include "base/progress.h"
#include "bench/rounds.h"
#include "cli/cli.h"

#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

static const struct usage usage = {
    .operands = "'CMD A' 'CMD B'...",
    .summary =
        "Times shell commands in interleaved rounds and compares each with the first: the median of the\n"
        "paired ratios, with its 95% interval. An interval that includes 1 is \"no difference\".",
    .examples = "  turboprop bench './old input.txt' './new input.txt'\n"
                "  turboprop bench --time 120 --json result.json 'gzip -c big' 'zstd -c big'\n",
};

// A little under 30, so that the whole command keeps within that.
static double seconds = 29;
static int rounds;
static char *json_path;

static const GOptionEntry entries[] = {
    {"time", 0, 0, G_OPTION_ARG_DOUBLE, &seconds, "Time to spend, if 6 rounds fit in it (default: 29)",
     "SECONDS"},
    {"rounds", 0, 0, G_OPTION_ARG_INT, &rounds, "A fixed number of rounds instead", "N"},
    {"json", 0, 0, G_OPTION_ARG_FILENAME, &json_path, "Also writes the results here", "FILE"},
    {0},
};

static double measure(size_t candidate, G_GNUC_UNUSED bool warm_up, void *lines) {
  const char *line = ((char **)lines)[candidate];
  int errors = capture_open();
  struct outcome outcome =
      command_run(&(struct command){.argv = SHELL_LINE(line), .log = "/dev/null", .errors = errors});
  if (outcome.status != 0)
    fatal("`%s` failed with status %d, and a failing command cannot be timed. Make it succeed.\n%.2000s",
          line, outcome.status, capture_finish(errors));
  close(errors);
  return outcome.wall_seconds;
}

int command_bench(char **argv) {
  g_auto(GStrv) lines = parse_options(argv, &usage, entries);
  size_t count = g_strv_length(lines);
  if (count < 2)
    fatal_usage("bench compares two or more commands, each in quotes. See `turboprop bench --help`.");
  require_bench_size(seconds, rounds);
  if (json_path)
    require_writable(json_path);

  progress_begin("timing");
  struct timings timings = bench_run(&(struct bench_plan){count, (size_t)rounds, seconds, measure, lines});
  progress_end();
  json_t *results = json_array();
  printf("%10s  %5s  %-14s  %-13s  %s\n", "median", "ratio", "95% interval", "verdict", "command");
  for (size_t i = 0; i < count; i++) {
    struct comparison comparison = timings_compare(&timings, i, 0);
    printf("%7.2f ms  %.3f  [%.3f, %.3f]  %-13s  %s\n", 1000 * timings_median(&timings, i), comparison.ratio,
           comparison.low, comparison.high, verdict_name(comparison.verdict), lines[i]);
    json_t *result =
        json_pack("{s:o,s:f}", "command", json_text(lines[i]), "median_seconds", timings_median(&timings, i));
    json_object_update_new(result, comparison_json(comparison));
    json_array_append_new(results, result);
  }
  printf("%zu rounds\n", timings.rounds);
  json_auto_t *document = json_pack("{s:I,s:o}", "rounds", (json_int_t)timings.rounds, "results", results);
  if (json_path)
    json_write(json_path, document);
  timings_clear(&timings);
  return EXIT_SUCCESS;
}

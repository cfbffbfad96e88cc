#include "pipeline/optimize.h"
#include "base/error.h"
#include "base/files.h"
#include "cli/cli.h"
#include "cli/settings_file.h"

#include <stdlib.h>

static const double DEFAULT_BENCH_SECONDS = 120;

static const struct usage usage = {
    .summary =
        "Builds the project in a scratch copy, trains it, and delivers its fastest binary.\n"
        "Commands are shell lines that run at the root of the copy, where FILE is that stage's binary.\n"
        "Options may also stand in SRC/turboprop.ini, as `train = ./app big.txt`.",
    .examples =
        "  turboprop optimize --binary build/app --train 'build/app train.txt' \\\n"
        "      --bench 'build/app other.txt' --check 'ctest --test-dir build'\n"
        "  turboprop optimize -C lua --build 'make linux' --binary src/lua --train 'src/lua train.lua'\n",
};

static struct optimize_options options;

static const GOptionEntry entries[] = {
    {"directory", 'C', 0, G_OPTION_ARG_FILENAME, &options.source, "The project (default: here)", "SRC"},
    {"build", 0, 0, G_OPTION_ARG_FILENAME, &options.build,
     "Builds it (default: by CMake, Meson, configure or Make)", "CMD"},
    {"binary", 0, 0, G_OPTION_ARG_FILENAME_ARRAY, &options.binaries, "What the build makes, relative to SRC",
     "FILE..."},
    {"train", 0, 0, G_OPTION_ARG_FILENAME, &options.train, "Runs a typical workload", "CMD"},
    {"check", 0, 0, G_OPTION_ARG_FILENAME, &options.check, "Must pass on the stage that ships", "CMD"},
    {"bench", 0, 0, G_OPTION_ARG_FILENAME, &options.bench, "Is timed on each stage (default: the training)",
     "CMD"},
    {"prepare", 0, 0, G_OPTION_ARG_FILENAME, &options.prepare, "Runs untimed before each of those three",
     "CMD"},
    {"cleanup", 0, 0, G_OPTION_ARG_FILENAME, &options.cleanup, "Runs untimed after each of them", "CMD"},
    {"metric", 0, 0, G_OPTION_ARG_FILENAME, &options.metric, "Reads a throughput from the benchmark's output",
     "REGEX"},
    {"metric-is-time", 0, 0, G_OPTION_ARG_NONE, &options.metric_is_time,
     "The metric is a time: lower is better", NULL},
    {"bench-time", 0, 0, G_OPTION_ARG_DOUBLE, &options.bench_seconds, "Time for the benchmark (default: 120)",
     "SECONDS"},
    {"bench-rounds", 0, 0, G_OPTION_ARG_INT, &options.bench_rounds, "A fixed number of rounds instead", "N"},
    {"out", 0, 0, G_OPTION_ARG_FILENAME, &options.out, "Gets the result (default: turboprop-out)", "DIR"},
    {"compiler", 0, 0, G_OPTION_ARG_FILENAME, &options.compiler,
     "The real compiler (default: the newest clang)", "CC"},
    {"include", 0, 0, G_OPTION_ARG_FILENAME_ARRAY, &options.includes, "Copies this although git ignores it",
     "PATH"},
    {"prebuilt", 0, 0, G_OPTION_ARG_FILENAME_ARRAY, &options.prebuilt,
     "Objects or archives that have no source", "PATTERN"},
    {"work", 0, 0, G_OPTION_ARG_FILENAME, &options.work,
     "The scratch folder (default: in $TMPDIR or /var/tmp)", "DIR"},
    {"keep-work", 0, 0, G_OPTION_ARG_NONE, &options.keep_work, "Keeps it after a success too", NULL},
    {"allow-scratch-path", 0, 0, G_OPTION_ARG_NONE, &options.allow_scratch_path,
     "Accepts a binary that has the scratch folder's path in it", NULL},
    {0},
};

// Makes `*path` absolute. A relative one counts from `folder`.
static void anchor(char **path, const char *folder) {
  g_autofree char *given = *path;
  g_autofree char *absolute =
      given && !g_path_is_absolute(given) ? path_join(folder, given) : g_strdup(given);
  *path = absolute ? path_resolve(absolute) : NULL;
}

// Paths on the command line count from the current folder, and those in the file from the file.
static void read_settings(void) {
  if (!options.source)
    options.source = g_strdup(".");
  if (!g_file_test(options.source, G_FILE_TEST_IS_DIR))
    fatal("there is no folder %s. Give -C the project's folder.", options.source);
  anchor(&options.source, ".");
  anchor(&options.out, ".");
  anchor(&options.work, ".");
  g_autofree char *settings = path_join(options.source, "turboprop.ini");
  if (path_exists(settings))
    settings_file_apply(settings, entries + 1);
  anchor(&options.out, options.source);
  anchor(&options.work, options.source);
  if (!options.out)
    options.out = path_resolve("turboprop-out");
  if (options.bench_seconds == 0)
    options.bench_seconds = DEFAULT_BENCH_SECONDS;
}

int command_optimize(char **argv) {
  g_auto(GStrv) more_binaries = parse_options(argv, &usage, entries);
  if (*more_binaries && !options.binaries)
    fatal_usage("unexpected argument `%s`. Name the project with -C, and put each command in quotes.",
                *more_binaries);
  vector_extend(&options.binaries, more_binaries);
  read_settings();
  require_option(options.binaries, argv[0], "--binary");
  require_option(options.train, argv[0], "--train");
  require_bench_size(options.bench_seconds, options.bench_rounds);
  g_autoptr(GError) error = NULL;
  g_autoptr(GRegex) metric = g_regex_new(options.metric ? options.metric : "", G_REGEX_RAW, 0, &error);
  if (!metric)
    fatal_usage("--metric: %s", error->message);
  optimize(&options);
  return EXIT_SUCCESS;
}

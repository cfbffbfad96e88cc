#include "cli/project_options.h"

#include "base/arrays.h"
#include "base/error.h"
#include "base/files.h"
#include "cli/settings_file.h"
#include "pipeline/stored_profiles.h"

#include <math.h>

static const double DEFAULT_BENCH_SECONDS = 120, DEFAULT_TUNE_SECONDS = 600, DEFAULT_MIN_FIT = 0.5;

static struct optimize_options options;
static char *lto, *exported, *profiles, *min_fit, *target_flags, *tune_time;
static gboolean is_from_stored;

static const GOptionEntry common_entries[] = {
    {"directory", 'C', 0, G_OPTION_ARG_FILENAME, &options.source, "The project (default: here)", "SRC"},
    {"build", 0, 0, G_OPTION_ARG_FILENAME, &options.build,
     "Builds it (default: by CMake, Meson, configure or Make)", "CMD"},
    {"binary", 0, 0, G_OPTION_ARG_FILENAME_ARRAY, &options.binaries, "What the build makes, relative to SRC",
     "FILE..."},
    {"check", 0, 0, G_OPTION_ARG_FILENAME, &options.check, "Must pass on the stage that ships", "CMD"},
    {"bench", 0, 0, G_OPTION_ARG_FILENAME, &options.bench, "Is timed on each stage (default: the training)",
     "CMD"},
    {"prepare", 0, 0, G_OPTION_ARG_FILENAME, &options.prepare,
     "Runs untimed before each training, check and benchmark", "CMD"},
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
     "The real clang or gcc (default: the newest clang)", "CC"},
    {"include", 0, 0, G_OPTION_ARG_FILENAME_ARRAY, &options.includes, "Copies this although git ignores it",
     "PATH"},
    {"prebuilt", 0, 0, G_OPTION_ARG_FILENAME_ARRAY, &options.prebuilt,
     "Objects or archives that have no source", "PATTERN"},
    {"work", 0, 0, G_OPTION_ARG_FILENAME, &options.work,
     "The scratch folder (default: in $TMPDIR or /var/tmp)", "DIR"},
    {"keep-work", 0, 0, G_OPTION_ARG_NONE, &options.keep_work, "Keeps it after a success too", NULL},
    {"allow-scratch-path", 0, 0, G_OPTION_ARG_NONE, &options.allow_scratch_path,
     "Accepts a binary that has the scratch folder's path in it", NULL},
    {"lto", 0, 0, G_OPTION_ARG_FILENAME, &lto, "thin (the default), full or none", "KIND"},
    {"launcher", 0, 0, G_OPTION_ARG_FILENAME, &options.launcher,
     "Runs each job of the last link, as srun does", "CMD"},
    {"jobs", 0, 0, G_OPTION_ARG_INT, &options.jobs, "How many of those run at once", "N"},
    {"install", 0, 0, G_OPTION_ARG_FILENAME, &options.install,
     "The project's own install, to run on the result", "CMD"},
    {0},
};

static const GOptionEntry training_entries[] = {
    {"train", 0, 0, G_OPTION_ARG_FILENAME, &options.train, "Runs a typical workload", "CMD"},
    {"bolt", 0, 0, G_OPTION_ARG_NONE, &options.bolt, "Adds BOLT, which ships if it is measurably faster",
     NULL},
    {"portable", 0, 0, G_OPTION_ARG_NONE, &options.portable,
     "Records a profile that other targets can use too", NULL},
    {"tune-time", 0, 0, G_OPTION_ARG_FILENAME, &tune_time,
     "Time for trying variants of the last stage (default: 600)", "SECONDS"},
    {"clone-paths", 0, 0, G_OPTION_ARG_NONE, &options.clone_paths,
     "Copies hot paths without a trial, so that more jumps fall through", NULL},
    {"export", 0, 0, G_OPTION_ARG_FILENAME, &exported,
     "Stops with the binaries that train pgo, cspgo or propeller elsewhere", "STAGE"},
    {"import", 0, 0, G_OPTION_ARG_FILENAME_ARRAY, &options.imports,
     "Raw profiles or branch recordings that came back", "PATH"},
    {0},
};

static const GOptionEntry stored_entries[] = {
    {"profiles", 0, 0, G_OPTION_ARG_FILENAME, &profiles, "What `optimize` stored, or one merged profile",
     "DIR"},
    {"profile", 0, G_OPTION_FLAG_HIDDEN, G_OPTION_ARG_FILENAME, &profiles, NULL, NULL},
    {"target", 0, 0, G_OPTION_ARG_FILENAME, &options.target, "Cross-compiles, from a portable profile",
     "TRIPLE"},
    {"target-flags", 0, 0, G_OPTION_ARG_FILENAME, &target_flags,
     "What clang needs to find that target's headers and libraries", "FLAGS"},
    {"min-fit", 0, 0, G_OPTION_ARG_FILENAME, &min_fit,
     "Fails if less of the profile's counts fits (default: 50)", "PERCENT"},
    {0},
};

static void add_entries(GArray *all, const GOptionEntry *entries, gboolean hidden) {
  for (; entries && entries->long_name; entries++) {
    GOptionEntry entry = *entries;
    entry.flags |= hidden ? G_OPTION_FLAG_HIDDEN : 0;
    g_array_append_val(all, entry);
  }
}

// One settings file, or one line in a script, serves all these commands, so each takes every option.
static GArray *all_entries(const GOptionEntry *more) {
  GArray *all = g_array_new(TRUE, TRUE, sizeof(GOptionEntry));
  add_entries(all, stored_entries, !is_from_stored);
  add_entries(all, more, FALSE);
  add_entries(all, training_entries, is_from_stored);
  add_entries(all, common_entries, FALSE);
  return all;
}

struct optimize_options *project_options_parse(char **argv, const struct usage *usage, gboolean uses_stored,
                                               const GOptionEntry *more) {
  is_from_stored = uses_stored;
  g_autoptr(GArray) entries = all_entries(more);
  g_auto(GStrv) more_binaries = parse_options(argv, usage, array_items(entries, GOptionEntry));
  if (*more_binaries && (!options.binaries || options.imports))
    fatal_usage("unexpected argument `%s`. Name the project with -C, put each command in quotes, and give "
                "each --import one file or folder.",
                *more_binaries);
  vector_extend(&options.binaries, more_binaries);
  if (options.target && !uses_stored)
    fatal_usage(
        "`optimize` trains on this machine. Give it --portable, and then --target to `turboprop rebuild`.");
  if (profiles && !uses_stored)
    fatal_usage("`turboprop rebuild` builds from stored profiles, and `optimize` makes new ones.");
  return &options;
}

// Makes `*path` absolute. A relative one counts from `folder`.
static void anchor(char **path, const char *folder) {
  g_autofree char *given = *path;
  g_autofree char *absolute =
      given && !g_path_is_absolute(given) ? path_join(folder, given) : g_strdup(given);
  *path = absolute ? path_resolve(absolute) : NULL;
}

static void anchor_paths(const char *folder) {
  anchor(&options.out, folder);
  anchor(&options.work, folder);
  anchor(&profiles, folder);
  for (char **path = options.imports; path && *path; path++)
    anchor(path, folder);
}

// Paths on the command line count from the current folder, and those in the file from the file.
static void read_settings(void) {
  if (!options.source)
    options.source = g_strdup(".");
  if (!g_file_test(options.source, G_FILE_TEST_IS_DIR))
    fatal("there is no folder %s. Give -C the project's folder.", options.source);
  anchor(&options.source, ".");
  anchor_paths(".");
  g_autofree char *settings = path_join(options.source, "turboprop.ini");
  g_autoptr(GArray) entries = all_entries(NULL);
  if (path_exists(settings))
    settings_file_apply(settings, array_items(entries, GOptionEntry));
  anchor_paths(options.source);
  if (!options.out)
    options.out = path_resolve("turboprop-out");
  if (options.bench_seconds == 0)
    options.bench_seconds = DEFAULT_BENCH_SECONDS;
}

const char *project_options_profiles(const char *command) {
  require_option(profiles, command, "--profiles");
  return profiles;
}

double project_options_min_fit(void) {
  if (!min_fit)
    return DEFAULT_MIN_FIT;
  double share = read_percentage(min_fit, "--min-fit");
  // Who writes 0.9 means 90%.
  if (share > 0 && share <= 0.01 && !g_str_has_suffix(min_fit, "%"))
    fatal_usage("--min-fit %s looks like a share, and is no percentage. Write it as 90 or 90%%.", min_fit);
  return share;
}

static double tune_seconds(void) {
  char *end = NULL;
  double seconds = tune_time ? g_ascii_strtod(tune_time, &end) : DEFAULT_TUNE_SECONDS;
  if (tune_time && (end == tune_time || *end || !(seconds >= 0) || isinf(seconds)))
    fatal_usage("--tune-time %s is no number of seconds. Write it as 600, or 0 for no trials.", tune_time);
  return seconds;
}

static void check_values(void) {
  options.tune_seconds = tune_seconds();
  options.lto = lto_named(lto);
  if (lto && options.lto == LTO_KINDS)
    fatal_usage("--lto %s is none of thin, full and none.", lto);
  options.exported = stage_named(exported);
  if (exported && (options.exported < STAGE_PGO || options.exported > STAGE_PROPELLER))
    fatal_usage("--export %s is none of pgo, cspgo and propeller.", exported);
  if (options.target && !g_regex_match_simple("^\\w+(-[\\w.]+)+$", options.target, G_REGEX_RAW, 0))
    fatal_usage("--target %s is no triple. Write it as aarch64-linux-gnu or x86_64-w64-mingw32.",
                options.target);
  if (options.jobs < 0)
    fatal_usage("--jobs must be at least 1.");
  require_bench_size(options.bench_seconds, options.bench_rounds);
  g_autoptr(GError) error = NULL;
  g_autoptr(GRegex) metric = g_regex_new(options.metric ? options.metric : "", G_REGEX_RAW, 0, &error);
  if (!metric)
    fatal_usage("--metric: %s", error->message);
}

void project_options_complete(const char *command) {
  gboolean asks_for_benchmark = options.bench != NULL, asks_for_install = options.install != NULL;
  read_settings();
  check_values();
  if (is_from_stored) {
    g_clear_pointer(&options.train, g_free);
    g_clear_pointer(&options.imports, g_strfreev);
    if (!asks_for_benchmark)
      g_clear_pointer(&options.bench, g_free);
    if (options.target && !asks_for_install)
      g_clear_pointer(&options.install, g_free);
    options.exported = STAGES;
    options.target_flags = split_flags(target_flags, "--target-flags");
    options.min_fit = project_options_min_fit();
    stored_profiles_fill_options(stored_profiles_open(project_options_profiles(command)), &options);
  } else {
    g_clear_pointer(&options.target, g_free);
  }
  if (options.lto == LTO_KINDS)
    options.lto = LTO_THIN;
  require_option(options.binaries, command, "--binary");
  if (!is_from_stored && !options.imports && options.exported != STAGE_PGO)
    require_option(options.train, command, "--train");
}

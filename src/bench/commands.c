#include "bench/commands.h"

#include "base/arrays.h"
#include "base/error.h"
#include "base/files.h"
#include "base/process.h"
#include "base/strings.h"
#include "bench/counters.h"
#include "bench/rounds.h"
#include "bench/watch.h"

#include <fcntl.h>
#include <math.h>
#include <stdlib.h>
#include <unistd.h>

enum { WALL = EVENTS, CPU, PEAK, FIGURES };

struct candidate {
  const char *line;
  char *output_digest;
  GArray *figures[FIGURES]; // a double for each round
};

struct session {
  const struct bench_settings *settings;
  struct candidate *candidates;
};

static struct outcome run(const char *line, int output) {
  int errors = capture_open();
  struct outcome outcome = command_run(
      &(struct command){.argv = SHELL_LINE(line), .log = "/dev/null", .output = output, .errors = errors});
  if (outcome.status != 0)
    fatal("`%s` failed with status %d, and a failing command cannot be timed. Make it succeed.\n%.2000s",
          line, outcome.status, capture_finish(errors));
  close(errors);
  return outcome;
}

static void prepare(const struct session *session) {
  if (session->settings->prepare)
    run(session->settings->prepare, 0);
}

// The output may be larger than memory.
static int open_output(void) {
  g_autofree char *path = path_join(temporary_folder(), "turboprop-bench-XXXXXX");
  int descriptor = mkostemp(path, O_CLOEXEC | O_APPEND);
  if (descriptor < 0 || unlink(path) != 0)
    fatal_errno("cannot create %s", path);
  return descriptor;
}

static void warm_up(const struct session *session, struct candidate *candidate) {
  int output = open_output();
  g_autofree char *instrumented = NULL;
  prepare(session);
  bool succeeded = watch_command(candidate->line, output, &instrumented);
  if (instrumented)
    fatal("`%s` runs %s, which is instrumented. Its counters slow it down, so any comparison with it is "
          "false.\nTime a build without -fprofile-generate, --coverage or BOLT's -instrument.",
          candidate->line, instrumented);
  if (!succeeded && ftruncate(output, 0) == 0) {
    prepare(session);
    run(candidate->line, output);
  }
  g_autofree char *path = g_strdup_printf("/proc/self/fd/%d", output);
  candidate->output_digest = file_digest(path);
  close(output);
  for (int i = 1; i < session->settings->warm_ups; i++) {
    prepare(session);
    run(candidate->line, 0);
  }
}

static double measure(size_t index, bool is_warm_up, void *context) {
  const struct session *session = context;
  struct candidate *candidate = &session->candidates[index];
  if (is_warm_up) {
    warm_up(session, candidate);
    return 0;
  }
  prepare(session);
  double figures[FIGURES];
  struct event_counters counters;
  event_counters_open(&counters);
  struct outcome outcome = run(candidate->line, 0);
  event_counters_finish(&counters, figures);
  figures[WALL] = outcome.wall_seconds;
  figures[CPU] = MAX(outcome.cpu_seconds, 1.0 / G_USEC_PER_SEC);
  figures[PEAK] = outcome.peak_bytes;
  for (int i = 0; i < FIGURES; i++)
    g_array_append_val(candidate->figures[i], figures[i]);
  return figures[session->settings->compares_cpu_time ? CPU : WALL];
}

static double median_of(const struct candidate *candidate, int figure) {
  return median(array_items(candidate->figures[figure], double), candidate->figures[figure]->len);
}

static json_t *result_of(const struct session *session, const struct timings *timings, size_t index) {
  const struct candidate *candidate = &session->candidates[index];
  json_t *result = json_pack("{s:o}", "command", json_text(candidate->line)), *counters = json_object();
  json_object_update_new(result, comparison_json(timings_compare(timings, index, 0)));
  for (int i = 0; i < EVENTS; i++)
    if (!isnan(array_items(candidate->figures[i], double)[0]))
      json_object_set_new(counters, event_name(i), json_real(median_of(candidate, i)));
  json_object_update_new(
      result, json_pack("{s:I,s:f,s:f,s:f,s:o,s:b}", "rounds", (json_int_t)timings->rounds, "median_seconds",
                        median_of(candidate, WALL), "cpu_seconds", median_of(candidate, CPU), "peak_bytes",
                        median_of(candidate, PEAK), "counters", counters, "output_differs",
                        !g_str_equal(candidate->output_digest, session->candidates->output_digest)));
  return result;
}

json_t *bench_commands(const struct bench_settings *settings, const char *const *lines) {
  size_t count = g_strv_length((char **)lines);
  g_autofree struct candidate *candidates = g_new0(struct candidate, count);
  for (size_t i = 0; i < count; i++) {
    candidates[i].line = lines[i];
    for (int k = 0; k < FIGURES; k++)
      candidates[i].figures[k] = array_new(double);
  }
  struct session session = {.settings = settings, .candidates = candidates};

  struct timings timings = bench_run(&(struct bench_plan){count, (size_t)settings->rounds, settings->seconds,
                                                          measure, &session, settings->precision});

  json_t *results = json_array();
  for (size_t i = 0; i < count; i++)
    json_array_append_new(results, result_of(&session, &timings, i));
  for (size_t i = 0; i < count; i++) {
    g_free(candidates[i].output_digest);
    for (int k = 0; k < FIGURES; k++)
      g_array_unref(candidates[i].figures[k]);
  }
  timings_clear(&timings);
  return results;
}

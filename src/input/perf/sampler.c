#include "input/perf/sampler.h"

#include "base/arrays.h"
#include "base/parallel.h"

#include <inttypes.h>

// The turns take about a third of the work, so more threads would only wait.
enum { MAX_WORKERS = 4 };

void sampler_init(struct sampler *sampler, struct reading *reading) {
  *sampler = (struct sampler){.reading = reading, .spans = spans_new(reading), .processes = processes_new()};
  sampler->mappings = mappings_new(reading, sampler->spans, sampler->processes);
}

void sampler_clear(struct sampler *sampler) {
  g_clear_pointer(&sampler->mappings, mappings_free);
  g_clear_pointer(&sampler->processes, processes_free);
  g_free(sampler->spans);
}

struct windows sampler_windows(const struct sampler *sampler, int process, uint64_t time) {
  const GArray *windows = sampler->reading->statistics[MAPPINGS]
                              ? processes_windows(sampler->processes, process, time)
                              : mappings_fixed_windows(sampler->mappings);
  return (struct windows){array_items(windows, struct window), windows->len};
}

void worker_add(struct worker *worker, const void *data, uint64_t detail, struct windows windows) {
  guint count = (guint)windows.count, kept = worker->windows->len;
  if (count && (kept < count || memcmp(&array_items(worker->windows, struct window)[kept - count],
                                       windows.items, count * sizeof *windows.items) != 0))
    g_array_append_vals(worker->windows, windows.items, count);
  array_add(worker->samples, struct sample, data, detail, worker->windows->len - count, count);
}

struct crew {
  const struct sample_format *format;
  void *context;
  struct worker workers[MAX_WORKERS];
  size_t size;
  GMutex turn;
  bool ended;
};

static void crew_clear(struct crew *crew) {
  for (struct worker *worker = crew->workers; worker < crew->workers + crew->size; worker++) {
    tally_free(worker->tally);
    g_free(worker->buffers[0]);
    g_free(worker->buffers[1]);
    g_array_unref(worker->samples);
    g_array_unref(worker->windows);
    g_array_unref(worker->stack);
  }
}
typedef struct crew crew_t;
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(crew_t, crew_clear)

static void work(size_t index, void *context) {
  struct crew *crew = context;
  struct worker *worker = &crew->workers[index];
  for (bool more = true; more;) {
    parallel_lock(&crew->turn);
    more = !crew->ended && crew->format->take_turn(crew->context, worker);
    crew->ended = !more;
    g_mutex_unlock(&crew->turn);
    array_for (const struct sample, sample, worker->samples)
      crew->format->count(crew->context, worker, sample,
                          (struct windows){&array_items(worker->windows, struct window)[sample->first_window],
                                           sample->window_count});
    g_array_set_size(worker->samples, 0);
    g_array_set_size(worker->windows, 0);
  }
}

void sampler_run(struct sampler *sampler, const struct sample_format *format, void *context) {
  g_auto(crew_t) crew = {.format = format, .context = context, .size = MIN(parallel_threads(), MAX_WORKERS)};
  struct tally *tallies[MAX_WORKERS];
  for (unsigned i = 0; i < crew.size; i++) {
    tallies[i] = tally_new(sampler->reading, sampler->spans, i);
    crew.workers[i] = (struct worker){tallies[i],
                                      {stream_buffer_new(), stream_buffer_new()},
                                      array_new(struct sample),
                                      g_array_sized_new(FALSE, FALSE, sizeof(struct window), 1),
                                      array_new(struct stack_entry)};
  }
  parallel_for(crew.size, work, &crew);
  stream_move_to(&sampler->reading->stream, sampler->reading->stream.own_buffer);
  tallies_finish(tallies, crew.size);
}

static char *explain(const struct sampler *sampler, size_t subject, const char *how_to_record) {
  const struct reading *reading = sampler->reading;
  const uint64_t *statistics = reading->statistics;
  const char *input = reading->stream.name;
  if (!statistics[RECORDS])
    return g_strdup_printf("%s has %" PRIu64
                           " samples and no branch records.\nRecord with %s, or use `turboprop record`.",
                           input, statistics[SAMPLES], how_to_record);
  g_autofree char *problem = mappings_problem(sampler->mappings, subject);
  if (statistics[RECORDS_FILTERED] == statistics[RECORDS]) {
    g_free(problem);
    problem =
        g_strdup_printf("%s was recorded with a filter that keeps only some kinds of branch. Record with %s.",
                        input, how_to_record);
  }
  if (problem)
    return g_strdup_printf("%s\nThe profile has %" PRIu64 " branch records in %" PRIu64 " samples.", problem,
                           statistics[RECORDS], statistics[SAMPLES]);
  if (!branches_are_empty(&reading->subjects[subject].branches))
    return NULL;
  return g_strdup_printf("none of the %" PRIu64 " branch records in the %" PRIu64
                         " samples of %s is inside %s. Record a longer run of it.",
                         statistics[RECORDS], statistics[SAMPLES], input,
                         reading->subjects[subject].binary->path);
}

void sampler_explain(const struct sampler *sampler, const char *how_to_record) {
  for (size_t i = 0; i < sampler->reading->subject_count; i++)
    sampler->reading->problems[i] = explain(sampler, i, how_to_record);
}

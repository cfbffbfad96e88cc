#include "base/parallel.h"

#include <glib.h>
#include <sched.h>
#include <stdatomic.h>

enum { MAX_DEFAULT_THREADS = 8 };

static unsigned chosen_threads;

void parallel_set_threads(unsigned count) {
  chosen_threads = count;
}

unsigned parallel_threads(void) {
  cpu_set_t allowed;
  if (chosen_threads)
    return chosen_threads;
  if (sched_getaffinity(0, sizeof allowed, &allowed) != 0)
    return MAX_DEFAULT_THREADS;
  return (unsigned)MIN(CPU_COUNT(&allowed), MAX_DEFAULT_THREADS);
}

struct job {
  atomic_size_t next;
  size_t count;
  parallel_work *work;
  void *context;
};

static void *take_part(void *shared) {
  struct job *job = shared;
  for (size_t index; (index = atomic_fetch_add(&job->next, 1)) < job->count;)
    job->work(index, job->context);
  return NULL;
}

void parallel_for(size_t count, parallel_work *work, void *context) {
  struct job job = {0, count, work, context};
  GThread *helpers[MAX_THREADS];
  size_t threads = MIN(parallel_threads(), count);
  for (size_t i = 1; i < threads; i++)
    helpers[i] = g_thread_new("worker", take_part, &job);
  take_part(&job);
  for (size_t i = 1; i < threads; i++)
    g_thread_join(helpers[i]);
}

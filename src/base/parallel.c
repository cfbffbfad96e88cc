// The threads last as long as the program. A job stays on a list while it has work to give out, and any
// thread with nothing to do joins the newest, so a job may start jobs of its own.
#include "base/parallel.h"

#include <sched.h>
#include <stdatomic.h>
#include <stdbool.h>

enum { MAX_DEFAULT_THREADS = 8, PATIENCE_MICROSECONDS = 2000 };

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
  unsigned helpers;
};

static struct {
  GMutex lock;
  GCond changed;
  atomic_uint changes;
  GSList *jobs;
  unsigned started;
} pool;

void parallel_forget_threads(void) {
  memset(&pool, 0, sizeof pool);
}

// Waking a processor of a virtual machine takes longer than most waits here, so a thread first stays awake.
static bool stays_awake(gint64 since) {
  sched_yield();
  return g_get_monotonic_time() - since < PATIENCE_MICROSECONDS;
}

void parallel_lock(GMutex *lock) {
  for (gint64 since = g_get_monotonic_time(); !g_mutex_trylock(lock);)
    if (!stays_awake(since)) {
      g_mutex_lock(lock);
      return;
    }
}

static void take_part(struct job *job) {
  for (size_t index; (index = atomic_fetch_add(&job->next, 1)) < job->count;)
    job->work(index, job->context);
}

// These three are called with the pool locked.
static void announce(void) {
  pool.changes++;
  g_cond_broadcast(&pool.changed);
}

static void await_change(void) {
  unsigned seen = pool.changes;
  g_mutex_unlock(&pool.lock);
  for (gint64 since = g_get_monotonic_time(); pool.changes == seen && stays_awake(since);)
    ;
  parallel_lock(&pool.lock);
  while (pool.changes == seen)
    g_cond_wait(&pool.changed, &pool.lock);
}

static void help_or_wait(void) {
  if (!pool.jobs) {
    await_change();
    return;
  }
  struct job *job = pool.jobs->data;
  job->helpers++;
  g_mutex_unlock(&pool.lock);
  take_part(job);
  parallel_lock(&pool.lock);
  pool.jobs = g_slist_remove(pool.jobs, job);
  job->helpers--;
  announce();
}

static void *serve(G_GNUC_UNUSED void *unused) {
  for (parallel_lock(&pool.lock);;)
    help_or_wait();
  return NULL;
}

void parallel_for(size_t count, parallel_work *work, void *context) {
  struct job job = {0, count, work, context, 0};
  size_t threads = MIN(parallel_threads(), count);
  if (threads < 2) {
    take_part(&job);
    return;
  }
  parallel_lock(&pool.lock);
  pool.jobs = g_slist_prepend(pool.jobs, &job);
  for (; pool.started + 1 < threads; pool.started++)
    g_thread_unref(g_thread_new("worker", serve, NULL));
  announce();
  g_mutex_unlock(&pool.lock);
  take_part(&job);
  parallel_lock(&pool.lock);
  pool.jobs = g_slist_remove(pool.jobs, &job);
  while (job.helpers)
    help_or_wait();
  g_mutex_unlock(&pool.lock);
}

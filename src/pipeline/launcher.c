#include "pipeline/launcher.h"

#include "base/arrays.h"
#include "base/error.h"
#include "base/files.h"
#include "base/process.h"
#include "base/progress.h"
#include "base/strings.h"

#include <elf.h>
#include <stdatomic.h>

enum { ATTEMPTS = 3, DEFAULT_LAUNCHED_JOBS = 32 };

struct batch {
  const char *launcher, *directory, *log;
  GPtrArray *waiting; // struct object_job
  atomic_uint next;
  _Atomic(GPtrArray *) failed; // the command of a job that failed every time
};

static GPtrArray *command_for(const struct batch *batch, const struct object_job *job, const char *output) {
  GPtrArray *command = strings_new();
  if (batch->launcher) {
    strings_add(command, "/bin/sh", "-c");
    strings_addf(command, "%s \"$@\"", batch->launcher);
    strings_add(command, "sh");
  }
  strings_add_all(command, strings_vector(job->command));
  strings_add(command, "-o", output);
  return command;
}

// Each attempt has a file of its own, as a job that is given up for dead may still write.
static void run_job(const struct object_job *job, struct batch *batch) {
  for (int attempt = 1; attempt <= ATTEMPTS && !batch->failed; attempt++) {
    g_autofree char *id = g_uuid_string_random(), *partial = g_strconcat(job->object, ".", id, NULL);
    g_autoptr(GPtrArray) command = command_for(batch, job, partial);
    int status =
        command_run(&(struct command){
                        .argv = strings_vector(command), .directory = batch->directory, .log = batch->log})
            .status;
    if (status == 0 && file_starts_with(partial, ELFMAG)) {
      path_rename(partial, job->object);
      return;
    }
    path_remove(partial);
    if (attempt < ATTEMPTS)
      progress_note("  a job ended with status %d and no object, and is run again", status);
    else
      batch->failed = job->command;
  }
}

static void *run_jobs(void *context) {
  struct batch *batch = context;
  for (guint index; (index = batch->next++) < batch->waiting->len;)
    run_job(batch->waiting->pdata[index], batch);
  return NULL;
}

// Not in a GThreadPool, which hangs after a fork.
static void run_batch(struct batch *batch, guint at_once) {
  g_autoptr(GPtrArray) threads = g_ptr_array_new();
  while (threads->len < MIN(at_once, batch->waiting->len))
    g_ptr_array_add(threads, g_thread_new("jobs", run_jobs, batch));
  for (guint i = 0; i < threads->len; i++)
    g_thread_join(threads->pdata[i]);
}

static int by_falling_cost(const void *left, const void *right) {
  return COMPARE(((const struct object_job *)right)->cost, ((const struct object_job *)left)->cost);
}

guint launcher_run(struct pipeline *pipeline, GArray *jobs) {
  const struct optimize_options *options = pipeline->options;
  g_autoptr(GPtrArray) waiting = g_ptr_array_new();
  g_array_sort(jobs, by_falling_cost);
  array_for (struct object_job, job, jobs)
    if (!path_exists(job->object))
      g_ptr_array_add(waiting, job);
  struct batch batch = {options->launcher, pipeline->workspace.root, pipeline->log, waiting, 0, NULL};
  guint usual = options->launcher ? DEFAULT_LAUNCHED_JOBS : g_get_num_processors();
  run_batch(&batch, options->jobs ? (guint)options->jobs : usual);
  const GPtrArray *failed = batch.failed;
  if (failed)
    command_fail(&(struct command){.argv = strings_vector(failed), .log = pipeline->log},
                 "a job made no object, however often it was run",
                 options->launcher
                     ? "The --launcher must run its arguments as a command, wait for it, and pass on its "
                       "status, on a machine that has this toolchain and the scratch folder (--work) at the "
                       "same paths. Run turboprop again: the finished jobs are kept."
                     : "Check that the machine has memory and disk to spare, or lower --jobs.");
  return waiting->len;
}

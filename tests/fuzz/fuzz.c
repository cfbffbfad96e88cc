// libFuzzer targets for the parsers. $FUZZ_TARGET picks one, and tests/fuzz/run has the rest: the working
// folder holds `app` and `app.trace`, a good binary and profile for the input to go with.
#include "base/error.h"
#include "base/parallel.h"
#include "base/strings.h"
#include "input/perf/spe.h"
#include "layout/convert.h"

#include <pthread.h>
#include <sys/mman.h>
#include <unistd.h>

// These take the place of base/error.c.
void fatal(G_GNUC_UNUSED const char *format, ...) {
  pthread_exit(NULL);
}

void fatal_errno(G_GNUC_UNUSED const char *format, ...) {
  pthread_exit(NULL);
}

void fatal_usage(G_GNUC_UNUSED const char *format, ...) {
  pthread_exit(NULL);
}

struct trial {
  const char *target, *path;
  struct cursor bytes;
};

static bool is(const struct trial *trial, const char *target) {
  return g_str_equal(trial->target, target);
}

static void convert(const struct trial *trial, struct layout_options *options) {
  strings_add(options->binaries, is(trial, "binary") ? trial->path : "app");
  strings_add(options->cc_paths, "/dev/null");
  strings_add(options->ld_paths, "/dev/null");
  inputs_add(options->inputs, is(trial, "binary") || is(trial, "prefetch") ? "app.trace" : trial->path, 1);
  options->prefetch_path = is(trial, "prefetch") ? g_strdup(trial->path) : NULL;
  options->llvm_version = 23;
  options->repairs_flow = trial->bytes.size & 1;
  options->across_functions = trial->bytes.size & 2;
  options->cloning.enabled = trial->bytes.size & 4;
  options->cloning.cache_penalty = 0;
  g_autoptr(conversion_t) conversion = conversion_run(options);
  conversion_write(conversion);
}

static void *run_trial(void *context) {
  struct trial *trial = context;
  g_auto(layout_options_t) options;
  layout_options_init(&options);
  if (is(trial, "options")) {
    g_autofree char *text = g_strndup((const char *)trial->bytes.data, trial->bytes.size);
    layout_options_parse(&options, text, "the input");
  } else if (is(trial, "list")) {
    g_autofree char *name = g_strconcat("@", trial->path, NULL);
    inputs_add(options.inputs, name, 1);
  } else if (is(trial, "spe")) {
    struct spe_record record = {0};
    while (spe_decode(&trial->bytes, &record) == SPE_RECORD_DONE)
      ;
  } else {
    convert(trial, &options);
  }
  return NULL;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
  parallel_set_threads(1);
  int file = memfd_create("input", 0);
  g_autofree char *path = g_strdup_printf("/proc/self/fd/%d", file);
  struct trial trial = {g_getenv("FUZZ_TARGET"), path, {.data = data, .size = size}};
  pthread_t thread;
  if (!trial.target || write(file, data, size) != (ssize_t)size ||
      pthread_create(&thread, NULL, run_trial, &trial) != 0)
    abort();
  pthread_join(thread, NULL);
  close(file);
  return 0;
}

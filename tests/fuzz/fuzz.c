// libFuzzer targets for the parsers. $FUZZ_TARGET picks one, and tests/fuzz/run has the rest: the working
// folder holds good files for the input to go with: `app`, `app.trace` and `out/profiles`.
#include "base/error.h"
#include "base/files.h"
#include "base/parallel.h"
#include "base/settings.h"
#include "base/strings.h"
#include "bench/machines.h"
#include "bench/tables.h"
#include "input/perf/spe.h"
#include "layout/convert.h"
#include "layout/shapes.h"
#include "layout/verify.h"
#include "pgo/compile_commands.h"
#include "pgo/frontend.h"
#include "pgo/gcov.h"
#include "pgo/promoted.h"
#include "pgo/reach.h"
#include "pipeline/stored_profiles.h"
#include "port/names.h"
#include "report/report.h"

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

static char *text_of(const struct trial *trial) {
  return g_strndup((const char *)trial->bytes.data, trial->bytes.size);
}

// Each reader consumes its own copy.
static void read_tool_output(const struct trial *trial) {
  g_autoptr(GPtrArray) copies = strings_new();
  enum { READERS = 6 };
  for (int i = 0; i < READERS; i++)
    g_ptr_array_add(copies, text_of(trial));
  char **text = (char **)copies->pdata;
  g_autoptr(GString) accepted = g_string_new(NULL), diagnostics = g_string_new(NULL);
  g_autoptr(GPtrArray) names = strings_of("step.llvm.7", "mix.llvm.8");
  g_free(promoted_names_update(*text, names));
  g_free(name_without_abi(*text));
  name_variant(*text);
  g_auto(reach_t) linked = reach_of_links(text[0], text[1]);
  reach_split_output(text[1], accepted, diagnostics);
  gcov_list_accepted(text[2], accepted);
  frontend_list_accepted(text[3], accepted);
  g_free(frontend_list_functions(text[4]));
  g_auto(reach_t) compiled = reach_of_compiles(text[5], accepted->str);
}

static void ignore_shape(G_GNUC_UNUSED const char *name, G_GNUC_UNUSED double work, G_GNUC_UNUSED bool fits,
                         G_GNUC_UNUSED void *context) {
}

static void fit_layout(const struct trial *trial) {
  g_autoptr(binary_t) binary = binary_open("app");
  g_autoptr(address_map_t) map = address_map_read(binary);
  bool has_shapes = is(trial, "shapes");
  g_autoptr(stored_layout_t) layout =
      stored_layout_read(has_shapes ? "out/profiles/app/" CC_PROFILE : trial->path, trial->path);
  g_autoptr(GPtrArray) shapes = has_shapes ? file_lines(trial->path) : NULL;
  layout_verify(layout, map);
  if (shapes_fit(layout, shapes, map, ignore_shape, NULL))
    stored_layout_write(layout, "/dev/null", "/dev/null");
}

static void read_manifest(const struct trial *trial) {
  file_write("damaged/" MANIFEST, (const char *)trial->bytes.data, (gssize)trial->bytes.size);
  g_autoptr(stored_profiles_t) stored = stored_profiles_open("damaged");
  stored_profiles_fill_options(stored, &(struct optimize_options){.lto = LTO_KINDS});
}

static void show_report(const struct trial *trial) {
  json_auto_t *report = json_read(trial->path);
  g_free(report_html(report));
}

static void merge_results(const struct trial *trial) {
  json_auto_t *results = machines_merge(STRINGS(trial->path, trial->path));
  g_free(table_text(results));
  g_free(table_csv(results));
  g_free(table_markdown(results));
}

static void *run_trial(void *context) {
  struct trial *trial = context;
  g_auto(layout_options_t) options;
  layout_options_init(&options);
  if (is(trial, "options")) {
    g_autofree char *text = text_of(trial);
    layout_options_parse(&options, text, "the input");
  } else if (is(trial, "list")) {
    g_autofree char *name = g_strconcat("@", trial->path, NULL);
    inputs_add(options.inputs, name, 1);
  } else if (is(trial, "spe")) {
    struct spe_record record = {0};
    while (spe_decode(&trial->bytes, &record) == SPE_RECORD_DONE)
      ;
  } else if (is(trial, "tool-output")) {
    read_tool_output(trial);
  } else if (is(trial, "layout") || is(trial, "shapes")) {
    fit_layout(trial);
  } else if (is(trial, "manifest")) {
    read_manifest(trial);
  } else if (is(trial, "report")) {
    show_report(trial);
  } else if (is(trial, "results")) {
    merge_results(trial);
  } else if (is(trial, "database")) {
    g_ptr_array_unref(compile_commands_read(trial->path));
  } else if (is(trial, "settings")) {
    g_key_file_unref(settings_load(trial->path, "options", trial->bytes.size & 1));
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

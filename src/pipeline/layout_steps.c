// Getting each target's layout: from the branches of a training or an import, or from stored profiles.
#include "base/arrays.h"
#include "base/error.h"
#include "base/files.h"
#include "base/progress.h"
#include "base/strings.h"
#include "layout/convert.h"
#include "layout/shapes.h"
#include "pgo/profiles.h"
#include "pgo/reach.h"
#include "pipeline/steps.h"
#include "pipeline/stored_profiles.h"
#include "pipeline/targets.h"
#include "pipeline/workload.h"
#include "record/recorder.h"

#define RECORDING "branches.recording"
#define FITTED_FOLDER "fitted"

static const char *file_of(struct pipeline *pipeline, const char *folder, guint target, const char *name) {
  return in_variant(pipeline, "%s/%s/%s", folder, target_at(pipeline, target)->name, name);
}

const char *layout_file(struct pipeline *pipeline, guint target, const char *name) {
  return file_of(pipeline, pipeline->options->stored ? FITTED_FOLDER : PROFILES_FOLDER, target, name);
}

static json_t *run_record(struct pipeline *pipeline) {
  struct workload training = {"--train", pipeline->options->train};
  g_autoptr(GPtrArray) binaries = stage_binaries(pipeline, stage_name(layout_base(pipeline)));
  g_autoptr(recorder_t) recorder =
      recorder_new(strings_vector(binaries), pipeline->variant.clones_paths ? RECORD_BURSTS : RECORD_BRANCHES,
                   workspace_counters(&pipeline->workspace));
  workload_require(pipeline, training, recorder_stand_ins(recorder));
  for (guint i = 0; i < binaries->len; i++)
    if (!recorder_saw_start(recorder, i))
      workload_fail_not_run(pipeline, training, i);
  g_autofree guint64 *taken = recorder_save(recorder, in_variant(pipeline, RECORDING));
  json_t *ran = json_array();
  for (guint i = 0; i < binaries->len; i++)
    json_array_append_new(ran, json_boolean(taken[i] > 0));
  return json_pack("{s:o}", "ran", ran);
}

static void add_imports(const struct pipeline *pipeline, GArray *inputs) {
  array_for (const struct weighted_path, imported, pipeline->imports.of[STAGE_PROPELLER])
    inputs_add(inputs, imported->path, 1);
}

// Returns how many hot functions were left out for a hotter one of their name.
static unsigned convert(struct pipeline *pipeline, guint target) {
  g_auto(layout_options_t) options;
  layout_options_init(&options);
  strings_add(options.binaries, stage_binary(pipeline, stage_name(layout_base(pipeline)), target));
  strings_add(options.cc_paths, layout_file(pipeline, target, CC_PROFILE));
  strings_add(options.ld_paths, layout_file(pipeline, target, LD_PROFILE));
  add_imports(pipeline, options.inputs);
  if (!options.inputs->len)
    inputs_add(options.inputs, in_variant(pipeline, RECORDING), 1);
  options.llvm_version = pipeline->toolchain.version;
  options.text_only = false;
  options.cloning.enabled = pipeline->variant.clones_paths;
  options.cloning.may_lack_paths = step_result(pipeline, &record_step) != NULL;

  g_autoptr(conversion_t) conversion = conversion_run(&options);
  folder_create_for(layout_file(pipeline, target, CC_PROFILE));
  conversion_write(conversion);
  g_autoptr(GPtrArray) shapes = shapes_of(conversion->binaries->layout);
  file_write_lines(layout_file(pipeline, target, SHAPES), shapes);
  return conversion->binaries->layout->left_out.namesakes;
}

// A library may be loaded and never called.
static bool has_branches(struct pipeline *pipeline, guint target) {
  const json_t *recorded = step_result(pipeline, &record_step);
  if (recorded)
    return json_is_true(json_array_get(json_object_get(recorded, "ran"), target));
  g_autoptr(binary_t) binary = binary_open(stage_binary(pipeline, stage_name(layout_base(pipeline)), target));
  if (!target || !binary_is_library(binary))
    return true;
  g_autoptr(GArray) inputs = inputs_new();
  add_imports(pipeline, inputs);
  struct subject subject = {.binary = binary};
  g_autofree char *problem = NULL;
  json_decref(inputs_read(inputs, &(struct input_options){0}, &subject, 1, &problem));
  branches_clear(&subject.branches);
  if (problem)
    progress_note("  %s keeps its layout: %s", path_name(binary->path), problem);
  return !problem;
}

static json_t *run_layout(struct pipeline *pipeline) {
  unsigned namesakes = 0, laid_out = 0;
  for (guint i = 0; i < pipeline->targets->len; i++) {
    path_remove(layout_file(pipeline, i, CC_PROFILE));
    if (!has_branches(pipeline, i))
      continue;
    namesakes += convert(pipeline, i);
    laid_out++;
  }
  if (!laid_out)
    fatal("the recording has no branch in any binary. Have the training do the same work each time it runs.");
  return json_pack("{s:i}", "namesakes", namesakes);
}

static void note_fit(const char *name, double work, bool fits, void *reach) {
  reach_add(reach, name, work, fits);
}

// Without shapes, only counts that all fit show that the code is the same.
static bool counts_all_fit(const struct pipeline *pipeline) {
  const json_t *result = step_result(pipeline, pipeline->makes[STAGE_CSPGO] ? &cspgo_step : &pgo_step);
  return json_number_at(json_object_get(step_result(pipeline, &pgo_step), "evidence"), "function_share") ==
             1 &&
         json_number_at(json_object_get(result, "evidence"), "function_share") == 1;
}

static void fit_target(struct pipeline *pipeline, guint target, struct reach *reach) {
  const char *shapes_path = file_of(pipeline, PROFILES_FOLDER, target, SHAPES);
  g_autoptr(stored_layout_t) layout =
      stored_layout_read(file_of(pipeline, PROFILES_FOLDER, target, CC_PROFILE),
                         file_of(pipeline, PROFILES_FOLDER, target, LD_PROFILE));
  g_autoptr(GPtrArray) shapes = path_exists(shapes_path) ? file_lines(shapes_path) : NULL;
  g_autoptr(binary_t) binary = binary_open(stage_binary(pipeline, stage_name(layout_base(pipeline)), target));
  g_autoptr(address_map_t) map = address_map_read(binary);
  if (!shapes && !counts_all_fit(pipeline)) {
    for (guint i = 0; i < layout->functions->len; i++)
      reach_add(reach, ((struct stored_function *)layout->functions->pdata[i])->names[0], 1, false);
    g_ptr_array_set_size(layout->functions, 0);
  }
  if (!shapes_fit(layout, shapes, map, note_fit, reach))
    fatal("the stored %s of %s does not go with its %s. Restore both from one run of `turboprop optimize`.",
          SHAPES, target_at(pipeline, target)->name, CC_PROFILE);
  folder_create_for(layout_file(pipeline, target, CC_PROFILE));
  stored_layout_write(layout, layout_file(pipeline, target, CC_PROFILE),
                      layout_file(pipeline, target, LD_PROFILE));
}

static json_t *run_fit(struct pipeline *pipeline) {
  folder_reset(in_variant(pipeline, FITTED_FOLDER));
  g_auto(reach_t) reach = {0};
  for (guint i = 0; i < pipeline->targets->len; i++)
    if (path_exists(file_of(pipeline, PROFILES_FOLDER, i, CC_PROFILE)))
      fit_target(pipeline, i, &reach);
  if (!reach.functions)
    fatal("the stored profiles have no layout for %s. Copy the whole profiles folder; if the binary was "
          "renamed, rename its folder there too.",
          target_at(pipeline, 0)->name);
  g_autofree char *proof = g_strdup_printf(
      "%u of the %u hot functions, with %.1f%% of the work, are unchanged and keep their layout",
      reach.reached_functions, reach.functions, 100 * reach_share(&reach));
  return json_pack("{s:s,s:o}", "proof", proof, "evidence",
                   reach_json(&reach, tool_path(pipeline, TOOL_DEMANGLER)));
}

const struct step record_step = {"record", "recording branches", run_record};
const struct step layout_step = {"layout", "making the layout", run_layout};
const struct step fit_step = {"fit", "fitting the stored layout", run_fit};

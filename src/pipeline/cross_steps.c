// PGO with LTO for another target, from a portable profile. Its binaries need not be ELF and cannot be run
// here, so the evidence is that of the compiles.
#include "base/error.h"
#include "base/files.h"
#include "base/strings.h"
#include "pgo/frontend.h"
#include "pgo/profiles.h"
#include "pgo/reach.h"
#include "pipeline/build.h"
#include "pipeline/steps.h"
#include "pipeline/stored_profiles.h"
#include "pipeline/targets.h"
#include "pipeline/workload.h"
#include "port/port.h"
#include "port/summary.h"

#define DATABASE "compile_commands.json"
#define PORTED "ported.profdata"
#define PAIRED "paired.proftext"

static char *built_binary(struct pipeline *pipeline, const char *argument) {
  g_autofree char *written = binary_path_in_tree(pipeline, argument),
                  *for_windows = g_strconcat(written, ".exe", NULL);
  char *path = past_libtool(path_exists(for_windows) ? for_windows : written);
  if (!path_exists(path))
    fatal("the build for %s did not make %s. Give --binary the name that it has on that target.",
          pipeline->options->target, argument);
  return path;
}

// A probe's source is gone by the end of the build, or lies among CMake's own files.
static json_t *lasting_compiles(struct pipeline *pipeline) {
  folder_reset(in_work(pipeline, WANTED_FOLDER));
  json_t *database = json_array();
  g_autoptr(GPtrArray) notes = folder_list(in_work(pipeline, COMPILES_FOLDER));
  for (const char *const *note = strings_vector(notes); *note; note++) {
    json_auto_t *entries = json_read(*note);
    const json_t *first = json_array_get(entries, 0);
    if (!path_exists(json_string_at(first, "file")) ||
        strstr(json_string_at(first, "directory"), "/CMakeFiles/") ||
        strstr(json_string_at(first, "directory"), "/meson-private"))
      continue;
    json_array_extend(database, entries);
    const char *unit = path_name(*note);
    file_write(workspace_path(&pipeline->workspace, WANTED_FOLDER "/%.*s", (int)strcspn(unit, "-"), unit), "",
               0);
  }
  return database;
}

static json_t *run_cross_baseline(struct pipeline *pipeline) {
  build_run(pipeline, BUILD_BASELINE, NULL, NULL, NULL);
  json_auto_t *database = lasting_compiles(pipeline);
  if (!json_array_size(database))
    fatal("the build compiled nothing through turboprop's compiler. Have --build use cc, gcc or clang, under "
          "those names or with %s- ahead.",
          pipeline->options->target);
  json_write(in_work(pipeline, DATABASE), database);
  json_t *targets = json_array();
  for (char **argument = pipeline->options->binaries; *argument; argument++) {
    g_autofree char *path = built_binary(pipeline, *argument);
    g_autoptr(GPtrArray) fields = strings_of(path_name(path), path, path, pipeline->workspace.tree, path);
    json_array_append_new(targets, json_bytes_list(fields));
  }
  g_autofree char *proof =
      g_strdup_printf("%zu compile(s) for %s", json_array_size(database), pipeline->options->target);
  return json_pack("{s:o,s:s}", "targets", targets, "proof", proof);
}

static json_t *run_port(struct pipeline *pipeline) {
  const struct optimize_options *options = pipeline->options;
  // The sources that the build generates must be there.
  if (!build_is_complete(pipeline))
    build_run(pipeline, BUILD_BASELINE, NULL, NULL, NULL);
  g_autoptr(GPtrArray) commands = compile_commands_read(in_work(pipeline, DATABASE));
  g_autofree char *fingerprint = toolchain_fingerprint(&pipeline->toolchain), *paired = NULL;
  json_auto_t *report = port_profile(
      &(struct port_request){{pipeline->toolchain.compiler, fingerprint, commands, options->target,
                              (const char *const *)options->target_flags, in_work(pipeline, "port-cache")},
                             tool_path(pipeline, TOOL_MERGER),
                             tool_path(pipeline, TOOL_DEMANGLER),
                             in_work(pipeline, PROFILES_FOLDER "/" PGO_PROFILE),
                             in_work(pipeline, PORTED),
                             NULL},
      &paired);
  file_write(in_work(pipeline, PAIRED), paired, -1);
  json_write(in_work(pipeline, "logs/port.json"), report);
  // All of the program was compiled, so a record of other sources is of code that has changed or gone.
  double share =
      port_share(report) * (1 - json_number_at(json_object_get(report, "of_other_sources"), "count_share"));
  g_autofree char *summary = port_summary_text(report);
  if (share < options->min_fit)
    fatal("%.1f%% of the stored profile's counts fit %s, which is below --min-fit %g.\n%sTrain again with "
          "the sources and the C++ library that this target uses, or lower --min-fit.",
          100 * share, options->target, 100 * options->min_fit, summary);
  g_autofree char *proof = g_strdup_printf("%.2f%% of the counts fit %s", 100 * share, options->target);
  return json_pack("{s:s,s:{s:f,s:s}}", "proof", proof, "evidence", "count_share", share, "summary", summary);
}

static json_t *run_cross_pgo(struct pipeline *pipeline) {
  g_autoptr(GPtrArray) flags = strings_of(FRONTEND_USE_FLAGS);
  strings_addf(flags, "-fprofile-use=%s", in_work(pipeline, PORTED));
  if (pipeline->options->lto != LTO_NONE)
    strings_addf(flags, "-flto=%s", lto_name(pipeline->options->lto));
  build_run(pipeline, BUILD_OPTIMIZED, strings_vector(flags), NULL, NULL);
  for (guint i = 0; i < pipeline->targets->len; i++)
    stage_keep(pipeline, stage_name(STAGE_PGO), i, target_at(pipeline, i)->path);

  g_autofree char *accepted = accepted_functions(pipeline);
  g_autofree char *paired = profile_as_text(tool_path(pipeline, TOOL_MERGER), in_work(pipeline, PAIRED));
  g_auto(reach_t) reach = reach_of_compiles(paired, accepted);
  g_autofree char *reached = reach_describe(&reach),
                  *proof = g_strconcat("the ported profile ", reached, NULL);
  if (!reach_is_enough(&reach))
    fatal("%s, although they were ported for these very compiles.\nMake sure that %s is not a wrapper or a "
          "cache that changes flags.",
          proof, pipeline->toolchain.compiler);
  return json_pack("{s:s,s:o}", "proof", proof, "evidence",
                   reach_json(&reach, tool_path(pipeline, TOOL_DEMANGLER)));
}

static json_t *run_cross_check(struct pipeline *pipeline) {
  struct workload check = {"--check", pipeline->options->check};
  g_autoptr(GPtrArray) binaries = stage_binaries(pipeline, stage_name(STAGE_PGO));
  if (check.line)
    workload_require(pipeline, check, binaries);
  return json_pack("{s:i,s:[],s:s}", "last_passing", STAGE_PGO, "failed", "proof",
                   check.line ? "it passes with the pgo stage in place" : "no --check was given");
}

// They take the names of the steps that they stand for, as the report goes by those.
const struct step cross_baseline_step = {"baseline", "baseline build", run_cross_baseline};
const struct step port_step = {"port", "porting the profile", run_port};
const struct step cross_pgo_step = {"pgo", "PGO build", run_cross_pgo};
const struct step cross_check_step = {"check", "check", run_cross_check};

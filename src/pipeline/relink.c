#include "pipeline/relink.h"

#include "base/error.h"
#include "base/files.h"
#include "base/process.h"
#include "base/response_files.h"
#include "base/strings.h"
#include "elf/address_map.h"
#include "elf/build_id.h"
#include "pipeline/stand_in/stand_in.h"
#include "pipeline/steps.h"
#include "pipeline/targets.h"

GPtrArray *lto_link_flags(const struct pipeline *pipeline) {
  GPtrArray *flags = strings_of("--lto-basic-block-address-map", "-mllvm", ANALYSIS_MAP_OPTION);
  if (json_is_true(json_object_get(step_result(pipeline, &baseline_step), "level_3")))
    strings_add(flags, "--lto-O3");
  strings_add_all(flags, code_size_flags(pipeline->variant.code_size));
  return flags;
}

struct link_record *relink_record(struct pipeline *pipeline, guint target) {
  struct link_record *link = target_link(pipeline, stage_binary(pipeline, stage_name(STAGE_PGO), target));
  g_autoptr(GPtrArray) lto_flags = lto_link_flags(pipeline);
  strings_add_all(link->arguments, strings_vector(lto_flags));
  return link;
}

void relink(struct pipeline *pipeline, const char *stage, guint target, const GPtrArray *flags, int errors) {
  g_autoptr(GPtrArray) as_built = stage_binaries(pipeline, stage_name(STAGE_PGO));
  g_autoptr(link_record_t) link = relink_record(pipeline, target);
  link_record_restore_inputs(link);
  targets_place(pipeline, as_built);

  // The output keeps its name, as that goes into a binary that has symbol versions.
  folder_create_for(link->output);
  strings_add_all(link->arguments, strings_vector(flags));
  g_autoptr(GPtrArray) argv =
      arguments_command(pipeline->toolchain.tools[TOOL_LINKER], link->arguments,
                        workspace_path(&pipeline->workspace, TEMPORARY_FOLDER "/relink"));
  struct command command = {
      .argv = strings_vector(argv), .directory = link->directory, .log = pipeline->log, .errors = errors};
  if (command_run(&command).status == 0) {
    build_id_restamp(link->output, pipeline->workspace.root, UNIT_SECTION);
    stage_keep(pipeline, stage, target, link->output);
    return;
  }
  if (errors > 0)
    file_write(pipeline->log, capture_finish(errors), -1);
  command_fail(
      &command, "linking again failed",
      "The same link worked in the build. If the training removes files that it needs, have it keep them.");
}

char *ignored_flag_cure(const struct pipeline *pipeline) {
  return g_strdup_printf("Either the flag was dropped, or the linker took old code from a ThinLTO cache. "
                         "Make sure that %s is not a wrapper that changes flags or adds --thinlto-cache-dir.",
                         pipeline->toolchain.tools[TOOL_LINKER]);
}

void require_address_map(const struct pipeline *pipeline, const struct binary *binary) {
  if (!address_map_exists(binary))
    fatal("%s has no address map, although it was linked with --lto-basic-block-address-map.\n%s",
          path_name(binary->path), ignored_flag_cure(pipeline));
}

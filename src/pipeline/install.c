// An install also takes static libraries and other programs, which must not be those that were made for LTO.
// So it runs in a plain build, in which the targets are replaced.
#include "pipeline/install.h"

#include "base/files.h"
#include "base/process.h"
#include "base/progress.h"
#include "base/strings.h"
#include "elf/search_path.h"
#include "pipeline/build.h"
#include "pipeline/finish.h"
#include "pipeline/targets.h"

// The folders of the links that plain builds made. Only the later builds keep their outputs.
static GPtrArray *plain_links(struct pipeline *pipeline) {
  GPtrArray *folders = folder_list(in_work(pipeline, LINKS_FOLDER));
  for (guint i = folders->len; i-- > 0;) {
    g_autofree char *output = path_join(folders->pdata[i], LINK_OUTPUT);
    if (path_exists(output))
      g_ptr_array_remove_index(folders, i);
  }
  return folders;
}

// libtool adds a letter to the name of a library that it links again.
static void require_no_link(struct pipeline *pipeline, const struct command *install) {
  g_autoptr(GPtrArray) folders = plain_links(pipeline);
  for (const char *const *folder = strings_vector(folders); *folder; folder++) {
    g_autoptr(link_record_t) link = link_record_read(pipeline->workspace.root, path_name(*folder));
    for (guint i = 0; link && i < pipeline->targets->len; i++) {
      const char *name = path_name(target_at(pipeline, i)->link_output);
      g_autofree char *relinked = g_strconcat(name, "T", NULL);
      if (!g_strv_contains(STRINGS(name, relinked), path_name(link->output)))
        continue;
      g_autofree char *cause = g_strdup_printf(
          "the --install command linked %s again, so what it installed is not optimized", name);
      command_fail(install, cause,
                   "Have it install without linking, or copy the files in --out over what it installed.");
    }
  }
}

// CMake replaces the build's search path itself, and fails unless it finds it.
static bool installs_by_cmake(struct pipeline *pipeline, guint target) {
  g_autofree char *script = path_join(target_at(pipeline, target)->link_directory, "cmake_install.cmake");
  return path_exists(script) &&
         g_regex_match_simple("make|ninja", pipeline->options->install, G_REGEX_RAW, 0);
}

void install_result(struct pipeline *pipeline, enum stage shipped) {
  progress_begin("installing");
  pipeline->log = in_work(pipeline, "logs/install.log");
  build_plainly(pipeline);
  g_autoptr(GPtrArray) files = stage_binaries(pipeline, "installed");
  for (guint i = 0; i < files->len; i++) {
    folder_create_for(files->pdata[i]);
    finish_sections(pipeline, shipped, i, files->pdata[i]);
    search_path_forget(files->pdata[i], installs_by_cmake(pipeline, i) ? NULL : pipeline->workspace.root);
  }
  targets_place(pipeline, files);
  g_autoptr(GPtrArray) earlier_links = plain_links(pipeline);
  for (const char *const *folder = strings_vector(earlier_links); *folder; folder++)
    path_remove(*folder);

  g_auto(GStrv) environment = stand_ins_environment(pipeline->workspace.root, pipeline->workspace.tree, true);
  struct command install = {.argv = SHELL_LINE(pipeline->options->install),
                            .directory = pipeline->workspace.tree,
                            .environment = environment,
                            .log = pipeline->log};
  command_require(&install, "the --install command",
                  "The result in --out is complete. Make the command succeed at the root of the source.");
  step_drop_parts(pipeline);
  require_no_link(pipeline, &install);
  progress_end();
}

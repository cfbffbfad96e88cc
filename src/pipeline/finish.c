#include "pipeline/finish.h"

#include "base/error.h"
#include "base/files.h"
#include "base/process.h"
#include "base/strings.h"
#include "elf/binary.h"
#include "elf/search_path.h"
#include "pipeline/stand_in/stand_in.h"
#include "pipeline/steps.h"
#include "pipeline/targets.h"

enum { CONTEXT_BYTES = 60 };

static void require_no_scratch_path(const struct pipeline *pipeline, const char *name, const char *path) {
  size_t size = 0;
  g_autofree char *first = file_read(path, &size);
  const char *root = pipeline->workspace.root;
  const char *found = memmem(first, size, root, strlen(root));
  if (!found || pipeline->options->allow_scratch_path)
    return;
  const char *start = found, *end = found + strlen(root);
  while (start > first && found - start < CONTEXT_BYTES && g_ascii_isprint(start[-1]))
    start--;
  for (int i = 0; i < CONTEXT_BYTES && end < first + size && g_ascii_isprint(*end); i++)
    end++;
  fatal(
      "the build puts the path of the scratch folder, which will be removed, into %s:\n  %.*s\nHave --build "
      "use a path that will still exist. If the program never opens this one, pass --allow-scratch-path.",
      name, (int)(end - start), start);
}

// They were kept for BOLT.
static void remove_link_relocations(GPtrArray *command, const char *path) {
  g_autoptr(binary_t) binary = binary_open(path);
  for (Elf_Scn *section = NULL; (section = elf_nextscn(binary->elf, section));)
    if (elf64_getshdr(section)->sh_type == SHT_RELA && !(elf64_getshdr(section)->sh_flags & SHF_ALLOC))
      strings_addf(command, "--remove-section=%s", section_name(binary->elf, section));
}

// GNU objcopy damages what BOLT has rewritten. BOLT's note has its command line, with the scratch path.
void finish_sections(struct pipeline *pipeline, enum stage stage, guint target, const char *path) {
  g_autoptr(binary_t) baseline = binary_open(stage_binary(pipeline, stage_name(STAGE_BASELINE), target));
  const char *input = stage_binary(pipeline, stage_name(stage), target);
  g_autofree char *objcopy =
      stage == STAGE_BOLT ? bolt_tool(pipeline, "llvm-objcopy") : g_strdup(tool_path(pipeline, TOOL_OBJCOPY));
  g_autoptr(GPtrArray) command = strings_of(objcopy, "--remove-section=.llvm_bb_addr_map", "--remove-section",
                                            UNIT_SECTION, "--remove-section=.note.bolt_info");
  if (pipeline->options->bolt && !elf_find_section(baseline->elf, ".rela.text"))
    remove_link_relocations(command, input);
  if (!elf_find_section(baseline->elf, ".symtab"))
    strings_add(command,
                pipeline->toolchain.is_gcc && stage != STAGE_BOLT ? "--strip-all" : "--strip-all-gnu");
  else if (!elf_find_section(baseline->elf, ".debug_line"))
    strings_add(command, "--strip-debug");
  strings_add(command, input, path);
  command_require(&(struct command){.argv = strings_vector(command), .log = pipeline->log},
                  "finishing the binary", "Check that the disk has room.");
}

void finish_binary(struct pipeline *pipeline, enum stage stage, guint target, const char *path) {
  if (pipeline->options->target)
    file_copy(stage_binary(pipeline, stage_name(stage), target), path);
  else
    finish_sections(pipeline, stage, target, path);
  g_autoptr(binary_t) elf = binary_try_open(path);
  if (elf)
    search_path_forget(path, pipeline->workspace.root);
  require_no_scratch_path(pipeline, target_at(pipeline, target)->name, path);
}

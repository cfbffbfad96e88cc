#include "pipeline/stand_in/link_inputs.h"

#include "base/files.h"
#include "base/strings.h"
#include "elf/binary.h"

#include <fcntl.h>
#include <stdio.h>
#include <unistd.h>

#define BITCODE_MAGIC "BC\xc0\xde"

static bool holds_text(const char *bytes, size_t size, const char *text) {
  return bytes && memmem(bytes, size, text, strlen(text)) != NULL;
}

// Says what an object lacks, or NULL. One that no compiler signed, such as assembly, is right as it is.
static const char *what_it_lacks(enum build_kind kind, Elf *object) {
  size_t size = 0;
  const char *bytes = elf_rawfile(object, &size);
  bool bitcode =
      bytes && size > strlen(BITCODE_MAGIC) && memcmp(bytes, BITCODE_MAGIC, strlen(BITCODE_MAGIC)) == 0;
  if (!bitcode && !elf_find_section(object, ".comment"))
    return NULL;
  if (holds_text(bytes, size, UNIT_MARK))
    return NULL;
  if (kind == BUILD_BASELINE)
    return "the stand-in";
  bool counts = holds_text(bytes, size, "__llvm_profile_raw_version");
  if (kind == BUILD_INSTRUMENTED)
    return counts ? NULL : "-fprofile-generate";
  if (!bitcode)
    return "-flto=thin";
  if (!holds_text(bytes, size, "ProfileSummary"))
    return "-fprofile-use";
  return counts ? NULL : "-fcs-profile-generate";
}

static void examine(struct link_inputs *inputs, const struct build_plan *plan, Elf *object,
                    const char *name) {
  const char *lack = what_it_lacks(plan->kind, object);
  const char *in_tree = path_within(name, plan->tree);
  if (lack)
    strings_add(inputs->strangers, in_tree ? in_tree : name, lack);
}

// `loaded` holds "ARCHIVE(MEMBER)" for each member that the linker took.
static void examine_file(struct link_inputs *inputs, const struct build_plan *plan, const char *path,
                         GHashTable *loaded) {
  int descriptor = open(path, O_RDONLY | O_CLOEXEC);
  Elf *file = elf_begin(descriptor, ELF_C_READ_MMAP, NULL);
  if (elf_kind(file) != ELF_K_AR)
    examine(inputs, plan, file, path);
  for (Elf_Cmd next = ELF_C_READ_MMAP; elf_kind(file) == ELF_K_AR && next != ELF_C_NULL;) {
    Elf *member = elf_begin(descriptor, next, file);
    const Elf_Arhdr *header = member ? elf_getarhdr(member) : NULL;
    g_autofree char *name = g_strdup_printf("%s(%s)", path, header ? header->ar_name : "");
    if (g_hash_table_contains(loaded, name))
      examine(inputs, plan, member, name);
    next = elf_next(member);
    elf_end(member);
  }
  elf_end(file);
  close(descriptor);
}

static bool is_of_project(const struct build_plan *plan, const char *path) {
  g_autofree char *temporary = path_join(plan->work, TEMPORARY_FOLDER);
  return path_within(path, plan->tree) || path_within(path, temporary) ||
         (path_within(path, plan->source) && !path_within(path, plan->work));
}

// Splits "FILE" or "ARCHIVE(MEMBER)". NULL if the line is neither.
static char *traced_file(const char *line, const char **member) {
  *member = "";
  if (g_file_test(line, G_FILE_TEST_IS_REGULAR))
    return path_resolve(line);
  for (*member = strchr(line, '('); *member; *member = strchr(*member + 1, '(')) {
    g_autofree char *archive = g_strndup(line, (size_t)(*member - line));
    if (g_file_test(archive, G_FILE_TEST_IS_REGULAR))
      return path_resolve(archive);
  }
  return NULL;
}

struct link_inputs link_inputs_read(const struct build_plan *plan, char *trace) {
  struct link_inputs inputs = {strings_new(), strings_new(), strings_new()};
  g_autoptr(GHashTable) seen = string_set_new();
  g_autoptr(GHashTable) loaded = string_set_new();
  for (const char *line, *member = NULL; (line = take_line(&trace));) {
    g_autofree char *path = traced_file(line, &member);
    if (!path)
      puts(line);
    if (!path || !is_of_project(plan, path))
      continue;
    g_hash_table_add(loaded, g_strconcat(path, member, NULL));
    if (g_hash_table_add(seen, g_strdup(path))) {
      g_autoptr(binary_t) library = binary_try_open(path);
      strings_add(library ? inputs.libraries : inputs.files, path);
    }
  }
  for (guint i = 0; i < inputs.files->len; i++)
    examine_file(&inputs, plan, inputs.files->pdata[i], loaded);
  return inputs;
}

void link_inputs_clear(struct link_inputs *inputs) {
  g_ptr_array_unref(inputs->files);
  g_ptr_array_unref(inputs->libraries);
  g_ptr_array_unref(inputs->strangers);
}

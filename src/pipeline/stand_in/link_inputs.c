#include "pipeline/stand_in/link_inputs.h"

#include "base/files.h"
#include "base/strings.h"
#include "elf/binary.h"

#include <fcntl.h>
#include <stdio.h>
#include <unistd.h>

enum { UNIT_ID_DIGITS = 16, MAX_LEVEL_LENGTH = 4 };

// Returns whether there was any.
static bool add_marks(GPtrArray *units, struct cursor bytes) {
  guint before = units->len;
  const uint8_t *end = bytes.data + bytes.size;
  for (const uint8_t *next = bytes.data;
       (next = memmem(next, (size_t)(end - next), UNIT_MARK, strlen(UNIT_MARK)));) {
    next += strlen(UNIT_MARK);
    g_autofree char *mark =
        g_strndup((const char *)next, MIN((size_t)(end - next), MAX_LEVEL_LENGTH + 1 + UNIT_ID_DIGITS));
    char *colon = strchr(mark, ':');
    if (colon && strspn(colon + 1, "0123456789abcdef") >= UNIT_ID_DIGITS)
      strings_addf(units, "%.*s", (int)(colon - mark) + 1 + UNIT_ID_DIGITS, mark);
  }
  return units->len > before;
}

static char *voucher_path(const struct build_plan *plan, struct cursor bytes) {
  g_autofree char *digest = bytes_digest(bytes.data, bytes.size);
  return path_join(plan->work, PARTIAL_FOLDER, digest);
}

void link_inputs_vouch_for(const struct build_plan *plan, const char *path) {
  size_t size = 0;
  g_autofree char *bytes = file_read(path, &size);
  g_autofree char *voucher =
      voucher_path(plan, (struct cursor){.data = (const uint8_t *)bytes, .size = size});
  file_write(voucher, "", 0);
}

// Says what a compiled object without a mark lacks, or NULL.
static const char *what_it_lacks(const struct build_plan *plan, struct cursor bytes, bool is_bitcode) {
  if (plan->kind == BUILD_BASELINE)
    return "the stand-in";
  if (plan->toolchain.is_gcc)
    return plan->kind == BUILD_OPTIMIZED && plan->uses_lto && !cursor_holds_text(bytes, ".gnu.lto_") ? "-flto"
                                                                                                     : NULL;
  bool counts = cursor_holds_text(bytes, "__llvm_profile_raw_version");
  if (plan->kind == BUILD_INSTRUMENTED)
    return counts || strings_contain(plan->compile_flags, "-fprofile-instr-generate") ? NULL
                                                                                      : "-fprofile-generate";
  if (!plan->uses_lto)
    return NULL;
  if (!is_bitcode)
    return "-flto";
  if (!cursor_holds_text(bytes, "ProfileSummary"))
    return "-fprofile-use";
  return counts ? NULL : "-fcs-profile-generate";
}

static bool is_of_project(const struct build_plan *plan, const char *path) {
  g_autofree char *temporary = path_join(plan->work, TEMPORARY_FOLDER);
  return path_within(path, plan->tree) || path_within(path, temporary) ||
         (path_within(path, plan->source) && !path_within(path, plan->work));
}

// An object that no compiler signed, such as assembly, is right as it is.
static void examine(struct link_inputs *inputs, const struct build_plan *plan, Elf *object,
                    const char *name) {
  struct cursor bytes = {0};
  bytes.data = (const uint8_t *)elf_rawfile(object, &bytes.size);
  if (!bytes.data || bytes.size < strlen(BITCODE_MAGIC))
    return;
  bool is_bitcode = memcmp(bytes.data, BITCODE_MAGIC, strlen(BITCODE_MAGIC)) == 0;
  inputs->has_outside_bitcode |= is_bitcode && !path_within(name, plan->work);
  if (add_marks(inputs->units, bytes) || !is_of_project(plan, name) ||
      (!is_bitcode && !elf_find_section(object, ".comment")))
    return;
  const char *lack = what_it_lacks(plan, bytes, is_bitcode), *in_tree = path_within(name, plan->tree);
  g_autofree char *voucher = lack ? voucher_path(plan, bytes) : NULL;
  if (lack && !path_exists(voucher))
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

// lld writes "ARCHIVE(MEMBER)", and GNU ld "(ARCHIVE)MEMBER". Returns the file, or NULL for any other line.
static char *traced_file(const char *line, char **member) {
  if (g_file_test(line, G_FILE_TEST_IS_REGULAR))
    return path_resolve(line);
  bool is_gnu = *line == '(';
  for (const char *end = line; (end = strchr(end + 1, is_gnu ? ')' : '('));) {
    g_autofree char *archive = g_strndup(line + is_gnu, (size_t)(end - line - is_gnu));
    if (end[1] && g_file_test(archive, G_FILE_TEST_IS_REGULAR)) {
      *member = g_strndup(end + 1, strlen(end + 1) - !is_gnu);
      return path_resolve(archive);
    }
  }
  return NULL;
}

static void add_file(GPtrArray *files, GHashTable *seen, const char *path) {
  if (g_hash_table_add(seen, g_strdup(path)))
    strings_add(files, path);
}

// The files that the trace names. `loaded` gets those, and the members.
static GPtrArray *traced_files(char *trace, GHashTable *loaded) {
  GPtrArray *files = strings_new();
  for (const char *line; (line = take_line(&trace));) {
    g_autofree char *member = NULL, *path = *line ? traced_file(line, &member) : NULL;
    if (path)
      add_file(files, loaded, path);
    else if (!g_str_has_suffix(line, ".o")) // GCC has removed its own by now
      puts(line);
    if (!member)
      continue;
    g_hash_table_add(loaded, g_strdup_printf("%s(%s)", path, member));
    g_autofree char *folder = g_path_get_dirname(path), *outside = g_canonicalize_filename(member, folder);
    if (file_starts_with(path, "!<thin>") && path_exists(outside))
      add_file(files, loaded, outside);
  }
  return files;
}

struct link_inputs link_inputs_read(const struct build_plan *plan, char *trace) {
  struct link_inputs inputs = {strings_new(), strings_new(), strings_new(), strings_new(), false};
  g_autoptr(GHashTable) loaded = string_set_new();
  g_autoptr(GPtrArray) files = traced_files(trace, loaded);
  for (const char *const *path = strings_vector(files); *path; path++) {
    g_autoptr(binary_t) library = binary_try_open(*path);
    if (!library)
      examine_file(&inputs, plan, *path, loaded);
    if (is_of_project(plan, *path))
      strings_add(library ? inputs.libraries : inputs.files, *path);
  }
  return inputs;
}

void link_inputs_clear(struct link_inputs *inputs) {
  g_ptr_array_unref(inputs->files);
  g_ptr_array_unref(inputs->libraries);
  g_ptr_array_unref(inputs->strangers);
  g_ptr_array_unref(inputs->units);
}

#include "pgo/gcov.h"

#include "base/arrays.h"
#include "base/error.h"
#include "base/files.h"
#include "base/process.h"
#include "base/strings.h"

#include <inttypes.h>
#include <xxhash.h>

#define SUFFIX ".gcda"

static uint64_t hash_of(const GArray *counts) {
  return XXH3_64bits(counts->data, counts->len * sizeof(uint64_t));
}

static void append_record(GString *text, const char *name, GArray *counts) {
  if (!counts->len)
    return;
  g_string_append_printf(text, "%s\n%" PRIu64 "\n%u\n", name, hash_of(counts), counts->len);
  array_for (const uint64_t, count, counts)
    g_string_append_printf(text, "%" PRIu64 "\n", *count);
  g_string_append_c(text, '\n');
  g_array_set_size(counts, 0);
}

// A function's line is followed by a heading for each kind of counter, and that by rows of "INDEX: COUNT...".
static void append_file(GString *text, const char *file, char *dump) {
  g_autofree char *object = g_strdelimit(g_strndup(file, strlen(file) - strlen(SUFFIX)), "#", '/');
  g_autofree char *name = NULL;
  g_autoptr(GArray) counts = array_new(uint64_t);
  bool in_arcs = false;
  for (char *line; (line = take_line(&dump));) {
    const char *function = strstr(line, ":FUNCTION "), *heading = strstr(line, ":COUNTERS ");
    if (function || heading) {
      append_record(text, name, counts);
      in_arcs = heading && g_str_has_prefix(heading, ":COUNTERS arcs");
    }
    if (function) {
      g_free(name);
      const char *number = function + strcspn(function, G_CSET_DIGITS);
      name = g_strdup_printf("function %.*s of %s", (int)strspn(number, G_CSET_DIGITS), number, object);
    }
    char *next = in_arcs && !heading ? strrchr(line, ':') : NULL;
    while (next && (next = strpbrk(next, G_CSET_DIGITS)))
      array_add(counts, uint64_t, g_ascii_strtoull(next, &next, 10));
  }
  append_record(text, name, counts);
}

char *gcov_as_text(const char *reader, const char *folder) {
  GString *text = g_string_new(NULL);
  g_autoptr(GPtrArray) files = folder_files(folder);
  for (const char *const *file = strings_vector(files); *file; file++) {
    if (!g_str_has_suffix(*file, SUFFIX))
      continue;
    g_autofree char *path = path_join(folder, *file);
    g_autofree char *dump = command_output(&(struct command){.argv = STRINGS(reader, "-l", path)});
    if (dump)
      append_file(text, *file, dump);
  }
  return g_string_free(text, FALSE);
}

void gcov_list_accepted(char *dump, GString *accepted) {
  g_autoptr(GArray) counts = array_new(uint64_t);
  for (const char *line; (line = take_line(&dump));) {
    if (g_str_has_prefix(line, ";; Function "))
      g_array_set_size(counts, 0);
    else if (g_str_has_prefix(line, "Read edge from ") && strchr(line, ':'))
      array_add(counts, uint64_t, g_ascii_strtoull(strchr(line, ':') + 1, NULL, 10));
    else if (g_str_has_prefix(line, " Profile feedback for function is available"))
      g_string_append_printf(accepted, "%" PRIu64 "\n", hash_of(counts));
  }
}

bool gcov_is_folder(const char *path) {
  g_autoptr(GPtrArray) files = g_file_test(path, G_FILE_TEST_IS_DIR) ? folder_files(path) : strings_new();
  for (const char *const *file = strings_vector(files); *file; file++)
    if (g_str_has_suffix(*file, SUFFIX))
      return true;
  return false;
}

static void copy_counts(const char *from, const char *to) {
  folder_copy(from, to);
  g_autoptr(GPtrArray) files = folder_files(to);
  for (const char *const *file = strings_vector(files); *file; file++) {
    g_autofree char *path = path_join(to, *file);
    if (!g_str_has_suffix(path, SUFFIX))
      path_remove(path);
  }
}

static void add_counts(const char *merger, const char *sum, const char *more, const char *origin) {
  if (!path_exists(sum)) {
    folder_create(sum);
    copy_counts(more, sum);
    return;
  }
  g_autofree char *next = g_strconcat(sum, ".next", NULL);
  path_remove(next);
  g_autofree char *output =
      command_output(&(struct command){.argv = STRINGS(merger, "merge", "-o", next, sum, more)});
  if (!output)
    fatal("gcov-tool cannot merge the counts in %s. Give folders that one build wrote, and its compiler with "
          "--compiler.",
          origin);
  path_remove(sum);
  path_rename(next, sum);
}

// gcov-tool crashes when it scales the targets of indirect calls, so a weight is made by doubling.
void gcov_merge(const char *merger, const GArray *inputs, const char *output) {
  g_autofree char *power = g_strconcat(output, ".power", NULL);
  path_remove(output);
  array_for (const struct weighted_path, input, inputs) {
    path_remove(power);
    add_counts(merger, power, input->path, input->path);
    for (uint64_t weight = input->weight; weight; weight /= 2) {
      if (weight % 2)
        add_counts(merger, output, power, input->path);
      if (weight > 1)
        add_counts(merger, power, power, input->path);
    }
  }
  path_remove(power);
}

#include "pgo/profiles.h"

#include "base/arrays.h"
#include "base/cursor.h"
#include "base/error.h"
#include "base/files.h"
#include "base/parallel.h"
#include "base/process.h"
#include "base/progress.h"
#include "base/response_files.h"
#include "base/strings.h"

#include <inttypes.h>

static const uint64_t RAW_MAGIC = 0xff6c70726f667281, INDEXED_MAGIC = 0x8169666f72706cff;
static const uint64_t IR_BIT = 1ULL << 56, CONTEXT_BIT = 1ULL << 57;

enum { TEXT_HEAD_BYTES = 4096 };

static enum profile_kind text_kind(struct cursor bytes) {
  g_autofree char *head = g_strndup((const char *)bytes.data, MIN(bytes.size, TEXT_HEAD_BYTES));
  if (!head || !strstr(head, "# Func Hash:"))
    return PROFILE_NONE;
  if (g_regex_match_simple("^:csir\\b", head, G_REGEX_MULTILINE | G_REGEX_RAW, 0))
    return PROFILE_CONTEXT_SENSITIVE;
  return g_regex_match_simple("^:ir\\b", head, G_REGEX_MULTILINE | G_REGEX_RAW, 0) ? PROFILE_IR
                                                                                   : PROFILE_FRONTEND;
}

enum profile_kind profile_kind_of(const char *path) {
  g_autoptr(GMappedFile) file = g_mapped_file_new(path, FALSE, NULL);
  if (!file)
    return PROFILE_NONE;
  struct cursor bytes = {.data = (const uint8_t *)g_mapped_file_get_contents(file),
                         .size = g_mapped_file_get_length(file)};
  uint64_t magic = cursor_unsigned(&bytes, sizeof magic), version = cursor_unsigned(&bytes, sizeof version);
  if (bytes.failed || (magic != RAW_MAGIC && magic != INDEXED_MAGIC))
    return text_kind(bytes);
  if (version & CONTEXT_BIT)
    return PROFILE_CONTEXT_SENSITIVE;
  return version & IR_BIT ? PROFILE_IR : PROFILE_FRONTEND;
}

bool profile_is_named_like_one(const char *path) {
  return g_str_has_suffix(path, ".profraw") || g_str_has_suffix(path, ".profdata");
}

static void weighted_path_clear(void *item) {
  g_free(((struct weighted_path *)item)->path);
}

GArray *weighted_paths_new(void) {
  return array_new_owning(struct weighted_path, weighted_path_clear);
}

void weighted_paths_add(GArray *paths, const char *path, uint64_t weight) {
  array_add(paths, struct weighted_path, g_strdup(path), weight);
}

// Returns its output, or NULL and in `*complaint` the reason.
static char *run_merger(const char *const *argv, char **complaint) {
  int errors = capture_open();
  char *output = command_output(&(struct command){.argv = argv, .errors = errors});
  *complaint = g_strchomp(capture_finish(errors));
  return output;
}

struct survey {
  const char *merger;
  const struct weighted_path *inputs;
  char **faults; // NULL for an input that is not known to be damaged
};

static void examine(size_t index, void *context) {
  struct survey *survey = context;
  if (survey->faults[index])
    return;
  g_autofree char *complaint = NULL;
  g_autofree char *summary =
      run_merger(STRINGS(survey->merger, "show", "--", survey->inputs[index].path), &complaint);
  if (!summary)
    survey->faults[index] = g_steal_pointer(&complaint);
}

// llvm-profdata would call the result an IR profile, in which the frontend's records are dead.
static void require_one_kind(const char *const *paths) {
  const char *frontend = NULL, *other = NULL;
  for (; *paths; paths++)
    *(profile_kind_of(*paths) == PROFILE_FRONTEND ? &frontend : &other) = *paths;
  if (frontend && other)
    fatal("%s is a frontend profile and %s an IR profile, and no compiler can use a mix. Merge each kind by "
          "itself.",
          frontend, other);
}

static bool shows_a_count(const char *const *argv) {
  g_autofree char *summary = command_output(&(struct command){.argv = argv});
  return summary && g_regex_match_simple("^Maximum (function|internal block) count: [1-9]", summary,
                                         G_REGEX_MULTILINE, 0);
}

static void require_counts(const char *merger, const char *path) {
  if (shows_a_count(STRINGS(merger, "show", path)) ||
      shows_a_count(STRINGS(merger, "show", "--showcs", path)))
    return;
  path_remove(path);
  fatal("every count in these profiles is 0. Train the program on real work.");
}

// Of the inputs with no known fault. Returns NULL, or why it failed.
static char *try_merge(const struct survey *survey, guint count, const char *output) {
  g_autoptr(GPtrArray) sound = strings_new();
  g_autoptr(GPtrArray) arguments = strings_of("merge", "-o", output);
  for (guint i = 0; i < count; i++) {
    if (survey->faults[i])
      continue;
    strings_add(sound, survey->inputs[i].path);
    strings_addf(arguments, "--weighted-input=%" PRIu64 ",%s", survey->inputs[i].weight,
                 survey->inputs[i].path);
  }
  if (!sound->len)
    return g_strdup("");
  require_one_kind(strings_vector(sound));
  g_autofree char *spill = g_strconcat(output, ".arguments", NULL), *complaint = NULL;
  g_autoptr(GPtrArray) command = arguments_command(survey->merger, arguments, spill);
  g_autofree char *said = run_merger(strings_vector(command), &complaint);
  path_remove(spill);
  if (said)
    return NULL;
  path_remove(output);
  return g_steal_pointer(&complaint);
}

// A look at one input costs as much as merging ten, so they get it only when the merge has failed.
static unsigned merge_sound(const char *merger, const GArray *inputs, const char *output) {
  struct survey survey = {merger, array_items(inputs, struct weighted_path), g_new0(char *, inputs->len)};
  for (guint i = 0; i < inputs->len; i++)
    if (profile_kind_of(survey.inputs[i].path) == PROFILE_NONE)
      survey.faults[i] = g_strdup_printf("%s is empty or no profile", survey.inputs[i].path);
  g_autofree char *first_failure = try_merge(&survey, inputs->len, output);
  if (first_failure)
    parallel_for(inputs->len, examine, &survey);
  g_autofree char *failure = first_failure ? try_merge(&survey, inputs->len, output) : NULL;
  unsigned damaged = 0;
  for (guint i = 0; i < inputs->len; i++) {
    g_autofree char *fault = survey.faults[i];
    if (fault)
      progress_note("  left out: %s", fault);
    damaged += fault != NULL;
  }
  g_free((void *)survey.faults);
  if (damaged == inputs->len)
    fatal("none of the %u profile(s) can be read by %s. If another release of clang made them, name it with "
          "--compiler.",
          inputs->len, merger);
  if (failure)
    fatal("the profiles cannot be merged: %s", failure);
  return damaged;
}

unsigned profiles_merge(const char *merger, const GArray *inputs, const char *output) {
  g_autofree char *id = g_uuid_string_random(),
                  *partial = g_strdup_printf("%s/turboprop-%s", temporary_folder(), id);
  unsigned damaged = merge_sound(merger, inputs, partial);
  require_counts(merger, partial);
  size_t size = 0;
  g_autofree char *merged = file_read(partial, &size);
  path_remove(partial);
  file_write(output, merged, (gssize)size);
  return damaged;
}

void profile_write_indexed(const char *merger, const char *input, const char *output) {
  g_autoptr(GArray) inputs = weighted_paths_new();
  weighted_paths_add(inputs, input, 1);
  profiles_merge(merger, inputs, output);
}

char *profile_as_text(const char *merger, const char *path) {
  g_autofree char *complaint = NULL;
  char *text = run_merger(STRINGS(merger, "merge", "--text", "-o", "-", "--", path), &complaint);
  if (!text)
    fatal("%s cannot read the profile: %s\nIf a newer clang made it, name that one with --compiler.", merger,
          complaint);
  return text;
}

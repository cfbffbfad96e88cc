#include "pgo/counters.h"

#include "base/embed.h"
#include "base/files.h"
#include "base/process.h"
#include "base/strings.h"
#include "pgo/profiles.h"

#include <string.h>

EMBED_FILE(counters_source, COUNTERS_SOURCE);

GPtrArray *counters_prepare(const char *compiler, const char *folder, const char *object, const char *log) {
  g_autofree char *source = g_strconcat(object, ".c", NULL);
  file_write(source, counters_source, counters_source_size);
  g_autofree char *escaped = g_strescape(folder ? folder : "", NULL);
  g_autofree char *definition =
      folder ? g_strdup_printf("-DCOUNTERS_FOLDER=\"%s\"", escaped) : g_strdup("-UCOUNTERS_FOLDER");
  command_require(&(struct command){.argv = STRINGS(compiler, "-O2", "-fPIC", "-fcf-protection", definition,
                                                    "-c", source, "-o", object),
                                    .log = log},
                  "compiling the code that saves the counts",
                  "Check that the compiler can build a C program: `turboprop doctor`.");
  return strings_of(object, "--wrap=_exit", "--wrap=_Exit", "--wrap=execve", "--wrap=execv", "--wrap=execvp");
}

static void add_raw_profile(struct raw_profiles *raw, const char *profdata_tool, const char *path) {
  static const char heading[] = "Binary IDs:";
  g_autofree char *summary =
      command_output(&(struct command){.argv = STRINGS(profdata_tool, "show", "--binary-ids", path)});
  // An empty file passes as a profile with no functions.
  char *ids = summary && profile_kind_of(path) != PROFILE_NONE ? strstr(summary, heading) : NULL;
  if (!ids) {
    raw->damaged++;
    return;
  }
  strings_add(raw->files, path);
  strings_add(raw->build_ids, g_strstrip(ids + strlen(heading)));
}

struct raw_profiles raw_profiles_find(const char *profdata_tool, const char *folder) {
  struct raw_profiles raw = {.files = strings_new(), .build_ids = strings_new()};
  unsigned started = 0;
  g_autoptr(GPtrArray) entries = folder_list(folder);
  for (guint i = 0; i < entries->len; i++) {
    const char *path = entries->pdata[i];
    if (g_str_has_suffix(path, ".profraw"))
      add_raw_profile(&raw, profdata_tool, path);
    g_autofree char *tally = g_str_has_suffix(path, ".tally") ? file_read(path, NULL) : NULL;
    for (const char *letter = tally; letter && *letter; letter++) {
      started += *letter == '+';
      raw.saved += *letter == '-';
    }
  }
  raw.lost = started - MIN(started, raw.saved);
  return raw;
}

void raw_profiles_clear(struct raw_profiles *raw) {
  g_ptr_array_unref(raw->files);
  g_ptr_array_unref(raw->build_ids);
}

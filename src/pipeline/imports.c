#include "pipeline/imports.h"

#include "base/arrays.h"
#include "base/error.h"
#include "base/files.h"
#include "base/strings.h"
#include "pgo/gcov.h"

// A raw profile with no header is damaged, which the merge will say.
static enum stage stage_trained_by(const char *path) {
  enum profile_kind kind = profile_kind_of(path);
  if (kind == PROFILE_CONTEXT_SENSITIVE)
    return STAGE_CSPGO;
  return kind != PROFILE_NONE || profile_is_named_like_one(path) ? STAGE_PGO : STAGE_PROPELLER;
}

static void add_file(struct imports *imports, GString **digests, const char *path, bool is_gcov) {
  enum stage stage = is_gcov ? STAGE_PGO : stage_trained_by(path);
  g_autofree char *digest = file_digest(path);
  g_string_append(digests[stage], digest);
  if (!is_gcov)
    weighted_paths_add(imports->of[stage], path, 1);
}

static void add_folder(struct imports *imports, GString **digests, const char *folder) {
  bool is_gcov = gcov_is_folder(folder);
  if (is_gcov)
    weighted_paths_add(imports->of[STAGE_PGO], folder, 1);
  g_autoptr(GPtrArray) files = folder_files(folder);
  guint added = 0;
  for (const char *const *file = strings_vector(files); *file; file++) {
    g_autofree char *path = path_join(folder, *file);
    if (g_str_has_suffix(path, ".tally") || *path_name(path) == '.')
      continue;
    add_file(imports, digests, path, is_gcov);
    added++;
  }
  if (!added)
    fatal("--import %s holds no profile. Copy there what the exported binary wrote; it writes when it ends.",
          folder);
}

void imports_open(struct imports *imports, char *const *paths) {
  GString *digests[STAGES];
  for (enum stage stage = 0; stage < STAGES; stage++) {
    imports->of[stage] = weighted_paths_new();
    digests[stage] = g_string_new(NULL);
  }
  for (; paths && *paths; paths++) {
    if (!path_exists(*paths))
      fatal("there is no %s. Give --import the files or the folder that came back.", *paths);
    if (g_file_test(*paths, G_FILE_TEST_IS_DIR))
      add_folder(imports, digests, *paths);
    else
      add_file(imports, digests, *paths, false);
  }
  for (enum stage stage = 0; stage < STAGES; stage++)
    imports->digest[stage] = g_string_free(digests[stage], FALSE);
}

void imports_close(struct imports *imports) {
  for (enum stage stage = 0; stage < STAGES; stage++) {
    g_array_unref(imports->of[stage]);
    g_free(imports->digest[stage]);
  }
}

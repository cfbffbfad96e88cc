#include "pipeline/stored_profiles.h"

#include "base/error.h"
#include "base/files.h"
#include "base/strings.h"
#include "pgo/gcov.h"
#include "pipeline/steps.h"
#include "pipeline/targets.h"

// A release that knows only the first would make other code, which the counts do not fit.
enum { FIRST_VERSION = 1, VERSION_WITH_CODE_SIZE = 2 };

static bool stored_profiles_have(const struct stored_profiles *stored, const char *name) {
  g_autofree char *path = path_join(stored->path, name);
  return path_exists(path);
}

// Such a value would otherwise count as not given, and the build would differ from the trained one.
static void require_types(json_t *manifest, const char *path) {
  const char *key = NULL;
  json_t *value = NULL;
  json_object_foreach (manifest, key, value) {
    const char *wanted = NULL;
    if (g_strv_contains(STRINGS("binaries", "includes", "prebuilt"), key) && !json_is_string_list(value))
      wanted = "a list of strings";
    if (g_strv_contains(STRINGS("compiler_command", "lto", "build", "code_size"), key) &&
        !json_is_string(value))
      wanted = "a string";
    if (g_strv_contains(STRINGS("bolt", "cspgo", "allow_scratch_path"), key) && !json_is_boolean(value))
      wanted = "true or false";
    if (wanted && !json_is_null(value))
      fatal("`%s` in %s is not %s. Correct it, or restore the file.", key, path, wanted);
  }
}

static void read_manifest(struct stored_profiles *stored) {
  g_autofree char *path = path_join(stored->path, MANIFEST);
  stored->manifest = json_read(path);
  double version = json_number_at(stored->manifest, "version");
  const char *code_size = json_string_at(stored->manifest, "code_size");
  stored->code_size = code_size ? code_size_named(code_size) : CODE_USUAL;
  if ((version != (double)FIRST_VERSION && version != (double)VERSION_WITH_CODE_SIZE) ||
      stored->code_size == CODE_SIZES)
    fatal("%s is of a version that this turboprop does not know. Use a newer one.", path);
  require_types(stored->manifest, path);
  stored->stage = stage_named(json_string_at(stored->manifest, "shipped"));
  stored->is_gcc = stored_profiles_have(stored, GCOV_PROFILE);
  const char *lto = json_string_at(stored->manifest, "lto");
  if (stored->stage == STAGES || (lto && lto_named(lto) == LTO_KINDS))
    fatal(
        "%s names no stage or kind of LTO that turboprop has. Restore it, or run `turboprop optimize` again.",
        path);
  // The key is optional.
  stored->uses_context = (stored->stage == STAGE_CSPGO || stored->stage == STAGE_PROPELLER) &&
                         !json_is_false(json_object_get(stored->manifest, "cspgo"));
  const char *needed =
      stored->uses_context && stored_profiles_have(stored, PGO_PROFILE) ? CS_PROFILE : PGO_PROFILE;
  if (!stored->is_gcc && !stored_profiles_have(stored, needed))
    fatal("%s lacks %s. Copy the whole profiles folder, and check that git does not ignore a part of it.",
          stored->path, needed);
}

struct stored_profiles *stored_profiles_open(const char *path) {
  struct stored_profiles *stored = g_new0(struct stored_profiles, 1);
  stored->path = path_resolve(path);
  if (stored_profiles_have(stored, PROFILES_FOLDER "/" MANIFEST)) {
    g_autofree char *out = stored->path;
    stored->path = path_join(out, PROFILES_FOLDER);
  }
  if (stored_profiles_have(stored, MANIFEST)) {
    read_manifest(stored);
    return stored;
  }
  stored->is_gcc = gcov_is_folder(path);
  enum profile_kind kind = profile_kind_of(path);
  if (!stored->is_gcc && kind == PROFILE_NONE)
    fatal("%s is %s. Name the profiles folder that `turboprop optimize` wrote, or what `turboprop profile "
          "merge` did.",
          path, path_exists(path) ? "no profile, and no folder with a " MANIFEST : "not there");
  stored->is_bare = true;
  stored->stage = STAGE_PGO;
  stored->manifest = json_pack("{s:i,s:s}", "version", FIRST_VERSION, "shipped", stage_name(STAGE_PGO));
  return stored;
}

void stored_profiles_free(struct stored_profiles *stored) {
  json_decref(stored->manifest);
  g_free(stored->path);
  g_free(stored);
}

static void fill_text(char **option, const json_t *value) {
  if (!*option && json_is_string(value))
    *option = json_bytes_value(value);
}

static void fill_list(char ***option, const json_t *list) {
  if (!*option && json_array_size(list))
    *option = (char **)g_ptr_array_free(json_bytes_list_value(list), FALSE);
}

void stored_profiles_fill_options(const struct stored_profiles *stored, struct optimize_options *options) {
  const json_t *manifest = stored->manifest;
  const char *command = json_string_at(manifest, "compiler_command"), *lto = json_string_at(manifest, "lto");
  if (!options->compiler && command)
    options->compiler = g_find_program_in_path(command);
  if (!options->compiler && stored->is_gcc)
    options->compiler = g_strdup("gcc");
  fill_text(&options->build, json_object_get(manifest, "build"));
  fill_list(&options->binaries, json_object_get(manifest, "binaries"));
  fill_list(&options->includes, json_object_get(manifest, "includes"));
  fill_list(&options->prebuilt, json_object_get(manifest, "prebuilt"));
  if (options->lto == LTO_KINDS && lto)
    options->lto = lto_named(lto);
  options->bolt = json_is_true(json_object_get(manifest, "bolt"));
  options->allow_scratch_path |= json_is_true(json_object_get(manifest, "allow_scratch_path"));
  options->stored = stored;
}

char *stored_profiles_digest(const struct stored_profiles *stored) {
  if (!g_file_test(stored->path, G_FILE_TEST_IS_DIR))
    return file_digest(stored->path);
  g_autoptr(GPtrArray) files = folder_files(stored->path);
  GString *digests = g_string_new(NULL);
  for (const char *const *file = strings_vector(files); *file; file++) {
    g_autofree char *path = path_join(stored->path, *file), *digest = file_digest(path);
    g_string_append_printf(digests, "%s %s\n", *file, digest);
  }
  return g_string_free(digests, FALSE);
}

char *stored_profiles_counts(const struct stored_profiles *stored) {
  return stored->is_bare ? g_strdup(stored->path)
                         : path_join(stored->path, stored->is_gcc ? GCOV_PROFILE : PGO_PROFILE);
}

void stored_profiles_copy(const struct stored_profiles *stored, const char *folder) {
  folder_reset(folder);
  if (!stored->is_bare) {
    folder_copy(stored->path, folder);
    return;
  }
  g_autofree char *counts = path_join(folder, stored->is_gcc ? GCOV_PROFILE : PGO_PROFILE);
  g_autofree char *manifest = path_join(folder, MANIFEST);
  (stored->is_gcc ? folder_copy : file_copy)(stored->path, counts);
  json_write(manifest, stored->manifest);
}

// "DIGEST PATH" for each source that the baseline build read.
static GPtrArray *source_lines(const struct pipeline *pipeline) {
  GPtrArray *lines = strings_new();
  const char *path = NULL;
  json_t *digest = NULL;
  json_object_foreach (step_reads(pipeline, &baseline_step), path, digest) {
    const char *text = json_string_value(digest);
    strings_addf(lines, "%.*s %s", (int)strcspn(text, " "), text, path);
  }
  return lines;
}

static json_t *build_flags(void) {
  json_t *flags = json_object();
  for (const char *const *name = STRINGS(BUILD_VARIABLES); *name; name++)
    if (g_getenv(*name))
      json_object_set_new(flags, *name, json_bytes(g_getenv(*name)));
  return flags;
}

static json_t *list_of(char *const *vector) {
  g_autoptr(GPtrArray) list = strings_from((const char *const *)vector);
  return json_bytes_list(list);
}

static json_t *settings_of(struct pipeline *pipeline) {
  return json_pack("{s:o,s:s,s:o,s:o}", "compiler", json_text(pipeline->toolchain.description), "lto",
                   lto_name(pipeline->options->lto), "build", json_bytes(pipeline->build_command),
                   "environment", build_flags());
}

void stored_profiles_describe(struct pipeline *pipeline, enum stage shipped, const char *folder) {
  const struct optimize_options *options = pipeline->options;
  g_autofree char *command =
      g_strdup_printf("%s-%u", pipeline->toolchain.is_gcc ? "gcc" : "clang", pipeline->toolchain.version);
  g_autoptr(GPtrArray) binaries = strings_new();
  for (char **argument = options->binaries; *argument; argument++) {
    g_autofree char *path = binary_path_in_tree(pipeline, *argument);
    strings_add(binaries, path_within(path, pipeline->workspace.tree));
  }
  json_auto_t *manifest = json_pack("{s:i,s:s,s:s}", "version", FIRST_VERSION, "shipped", stage_name(shipped),
                                    "compiler_command", command);
  json_object_update_new(manifest, settings_of(pipeline));
  json_object_update_new(
      manifest,
      json_pack("{s:o,s:o,s:o,s:b,s:b,s:b}", "binaries", json_bytes_list(binaries), "includes",
                list_of(options->includes), "prebuilt", list_of(options->prebuilt), "bolt", options->bolt,
                "cspgo", pipeline->makes[STAGE_CSPGO], "allow_scratch_path", options->allow_scratch_path));
  if (pipeline->variant.code_size != CODE_USUAL && (shipped == STAGE_CSPGO || shipped == STAGE_PROPELLER))
    json_object_update_new(manifest, json_pack("{s:i,s:s}", "version", VERSION_WITH_CODE_SIZE, "code_size",
                                               code_size_name(pipeline->variant.code_size)));
  g_autofree char *manifest_path = path_join(folder, MANIFEST), *sources_path = path_join(folder, SOURCES);
  json_write(manifest_path, manifest);
  g_autoptr(GPtrArray) sources = source_lines(pipeline);
  file_write_lines(sources_path, sources);
}

static json_t *changed_sources(struct pipeline *pipeline) {
  g_autofree char *path = path_join(pipeline->options->stored->path, SOURCES);
  if (!path_exists(path))
    return json_null();
  g_autoptr(GPtrArray) trained = file_lines(path);
  g_autoptr(GPtrArray) present = source_lines(pipeline);
  g_autoptr(GHashTable) known = g_hash_table_new(g_str_hash, g_str_equal);
  for (guint i = 0; i < trained->len; i++)
    g_hash_table_add(known, trained->pdata[i]);
  json_t *changed = json_array();
  for (const char *const *line = strings_vector(present); *line; line++)
    if (!g_hash_table_contains(known, *line))
      json_array_append_new(changed, json_string(strchr(*line, ' ') + 1));
  return changed;
}

json_t *stored_profiles_changes(struct pipeline *pipeline) {
  json_auto_t *present = settings_of(pipeline);
  json_t *settings = json_array(), *value = NULL;
  const char *key = NULL;
  json_object_foreach (present, key, value) {
    const json_t *trained = json_object_get(pipeline->options->stored->manifest, key);
    if (trained && !json_equal(trained, value))
      json_array_append_new(settings, json_string(key));
  }
  return json_pack("{s:o,s:o}", "sources", changed_sources(pipeline), "settings", settings);
}

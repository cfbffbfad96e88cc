#include "bench/suite.h"

#include "base/error.h"
#include "base/files.h"
#include "base/progress.h"
#include "base/settings.h"
#include "base/strings.h"

#include <fcntl.h>
#include <fnmatch.h>
#include <unistd.h>

enum axis { PROGRAMS, WORKLOADS, MODES, AXES };

static const char *const groups[] = {"programs", "workloads", "modes", "suite", NULL};
static const char *const marks[AXES] = {"{program}", "{workload}", "{mode}"};

struct suite {
  GKeyFile *file;
  char **names[AXES];
  char **skipped; // patterns
};

static void require_known(const char *path, char **names, const char *const *known, const char *kind) {
  for (; names && *names; names++)
    if (!g_strv_contains(known, *names)) {
      g_autofree char *choices = g_strjoinv(", ", (char **)known);
      fatal_usage("%s has the unknown %s `%s`. The %ss are: %s.", path, kind, *names, kind, choices);
    }
}

static void suite_open(struct suite *suite, const char *path) {
  *suite = (struct suite){.file = settings_load(path, "suite", true)};
  g_auto(GStrv) present = g_key_file_get_groups(suite->file, NULL);
  g_auto(GStrv) keys = g_key_file_get_keys(suite->file, "suite", NULL, NULL);
  require_known(path, present, groups, "section");
  require_known(path, keys, STRINGS("command", "prepare", "skip"), "key");
  for (enum axis axis = 0; axis < AXES; axis++) {
    g_auto(GStrv) names = g_key_file_get_keys(suite->file, groups[axis], NULL, NULL);
    suite->names[axis] = g_strdupv(names && *names ? names : (char **)STRINGS(""));
  }
  if (g_strv_length(suite->names[PROGRAMS]) < 2)
    fatal_usage("%s needs two or more lines `NAME = COMMAND` under [programs]. The first is the reference.",
                path);
  g_autofree char *skip = g_key_file_get_value(suite->file, "suite", "skip", NULL);
  suite->skipped = g_strsplit_set(skip ? skip : "", " ,", -1);
}

static void suite_close(struct suite *suite) {
  g_key_file_unref(suite->file);
  for (enum axis axis = 0; axis < AXES; axis++)
    g_strfreev(suite->names[axis]);
  g_strfreev(suite->skipped);
}

// A value is a part of a command, so a comment at its end would swallow the parts that follow.
static char *without_comment(char *value) {
  char quote = 0;
  for (char *next = value; *next; next++) {
    if (*next == '\\' && quote != '\'' && next[1]) {
      next++;
    } else if (quote) {
      if (*next == quote)
        quote = 0;
    } else if (strchr("'\"", *next)) {
      quote = *next;
    } else if (*next == '#' && (next == value || g_ascii_isspace(next[-1]))) {
      *next = '\0';
      break;
    }
  }
  return g_strchomp(value);
}

// A workload that says where the program goes is the whole command.
static char *command_of(const struct suite *suite, const char *const cell[AXES]) {
  char *values[AXES];
  for (enum axis axis = 0; axis < AXES; axis++)
    values[axis] = *cell[axis]
                       ? without_comment(g_key_file_get_value(suite->file, groups[axis], cell[axis], NULL))
                       : g_strdup("");
  g_autofree char *form = g_key_file_get_value(suite->file, "suite", "command", NULL);
  GString *command = g_string_new(form ? form : "{program} {mode} {workload}");
  if (strstr(values[WORKLOADS], marks[PROGRAMS]))
    g_string_assign(command, marks[WORKLOADS]);
  static const enum axis order[] = {WORKLOADS, MODES, PROGRAMS};
  for (size_t i = 0; i < G_N_ELEMENTS(order); i++) {
    g_string_replace(command, marks[order[i]], values[order[i]], 0);
    g_free(values[order[i]]);
  }
  return g_strstrip(g_string_free(command, FALSE));
}

static bool is_wanted(const struct suite *suite, const char *label, const char *only) {
  for (char **pattern = suite->skipped; *pattern; pattern++)
    if (**pattern && fnmatch(*pattern, label, FNM_LEADING_DIR) == 0)
      return false;
  return !only || fnmatch(only, label, FNM_LEADING_DIR) == 0;
}

static void run_cell(const struct suite *suite, const char *workload, const char *mode, const char *only,
                     const struct bench_settings *settings, json_t *all) {
  g_autofree char *label = g_strconcat(workload, *mode ? "/" : "", mode, NULL);
  if (!is_wanted(suite, label, only))
    return;
  g_autoptr(GPtrArray) lines = strings_new();
  for (char **program = suite->names[PROGRAMS]; *program; program++)
    g_ptr_array_add(lines, command_of(suite, (const char *const[]){*program, workload, mode}));
  progress_begin(*label ? label : "timing");
  json_auto_t *results = bench_commands(settings, strings_vector(lines));
  progress_end();
  for (guint i = 0; i < lines->len; i++) {
    json_t *result = json_pack("{s:o,s:o,s:o}", "workload", json_text(workload), "mode", json_text(mode),
                               "program", json_text(suite->names[PROGRAMS][i]));
    json_object_update(result, json_array_get(results, i));
    json_array_append_new(all, result);
  }
}

json_t *suite_run(const char *path, const char *only, struct bench_settings settings) {
  struct suite suite;
  suite_open(&suite, path);
  g_autofree char *folder = g_path_get_dirname(path),
                  *prepare = g_key_file_get_value(suite.file, "suite", "prepare", NULL);
  settings.prepare = settings.prepare ? settings.prepare : prepare;
  int before = open(".", O_PATH | O_CLOEXEC);
  if (before < 0 || chdir(folder) != 0)
    fatal_errno("cannot enter %s", folder);
  json_t *results = json_array();
  for (char **workload = suite.names[WORKLOADS]; *workload; workload++)
    for (char **mode = suite.names[MODES]; *mode; mode++)
      run_cell(&suite, *workload, *mode, only, &settings, results);
  if (fchdir(before) != 0)
    fatal_errno("cannot return to the folder that turboprop started in");
  close(before);
  suite_close(&suite);
  if (!json_array_size(results))
    fatal_usage("`skip` and --only leave nothing of %s. They are patterns for WORKLOAD or WORKLOAD/MODE.",
                path);
  return results;
}

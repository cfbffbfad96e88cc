#include "port/inventory.h"

#include "base/arrays.h"
#include "base/files.h"
#include "base/json.h"
#include "base/parallel.h"
#include "base/strings.h"
#include "pgo/frontend.h"

struct survey {
  const struct inventory_request *request;
  char **texts;
  _Atomic guint cached;
  GHashTable *digests; // of the files that were looked at
  GMutex lock;
};

static bool names_a_target(const char *word) {
  return g_regex_match_simple("^(--target|--sysroot|-isysroot|-target$|-arch$)", word, G_REGEX_RAW, 0);
}

// Options for another target or processor would stop the compiler.
static GPtrArray *arguments_for(const struct inventory_request *request, const GPtrArray *given) {
  bool is_for_a_target = false;
  for (const char *const *word = strings_vector(given); *word; word++)
    is_for_a_target |= g_str_has_prefix(*word, "--target") || g_str_equal(*word, "-target");
  bool keeps_processor =
      request->target ? is_for_a_target || g_str_has_prefix(request->target, "x86_64") : !is_for_a_target;
  GPtrArray *arguments = strings_new();
  for (const char *const *word = strings_vector(given); *word; word++) {
    bool is_passed_on =
        word > strings_vector(given) && g_strv_contains(STRINGS("-mllvm", "-Xclang"), word[-1]);
    if (!request->target && is_for_a_target && names_a_target(*word))
      word += word[1] && !strpbrk(*word, "=/");
    else if (keeps_processor || is_passed_on || g_str_equal(*word, "-mllvm") ||
             !(g_str_has_prefix(*word, "-m") || g_str_has_prefix(*word, "-fcf-protection")))
      strings_add(arguments, *word);
  }
  if (request->target) {
    strings_addf(arguments, "--target=%s", request->target);
    strings_add_all(arguments, request->target_flags);
  }
  return arguments;
}

// "" for a file that is gone.
static const char *digest_of(struct survey *survey, const char *path) {
  g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&survey->lock);
  if (!g_hash_table_contains(survey->digests, path))
    g_hash_table_insert(survey->digests, g_strdup(path),
                        path_exists(path) ? file_digest(path) : g_strdup(""));
  return g_hash_table_lookup(survey->digests, path);
}

static char *read_cached(struct survey *survey, const char *path) {
  json_auto_t *entry = json_load_file(path, 0, NULL);
  g_autoptr(GPtrArray) inputs = json_bytes_list_value(json_object_get(entry, "inputs"));
  for (guint i = 0; i + 1 < inputs->len; i += 2)
    if (!g_str_equal(digest_of(survey, inputs->pdata[i]), inputs->pdata[i + 1]))
      return NULL;
  return inputs->len && json_string_at(entry, "functions")
             ? json_bytes_value(json_object_get(entry, "functions"))
             : NULL;
}

// Pairs of each file in a rule for make, and its digest.
static GPtrArray *inputs_of(struct survey *survey, const char *rule_path, const char *directory) {
  g_autofree char *rule = file_read(rule_path, NULL);
  GPtrArray *pairs = strings_new();
  g_autoptr(GString) word = g_string_new(NULL);
  for (const char *next = strchrnul(rule, ':'); *next && *++next;) {
    bool escaped = (*next == '\\' && next[1] && strchr(" #", next[1])) || (next[0] == '$' && next[1] == '$');
    if (escaped || !(g_ascii_isspace(*next) || (*next == '\\' && next[1] == '\n'))) {
      next += escaped;
      g_string_append_c(word, *next);
    } else if (word->len) {
      g_autofree char *path =
          g_path_is_absolute(word->str) ? g_strdup(word->str) : path_join(directory, word->str);
      strings_add(pairs, path, digest_of(survey, path));
      g_string_truncate(word, 0);
    }
  }
  return pairs;
}

static void survey_compile(size_t index, void *context) {
  struct survey *survey = context;
  const struct inventory_request *request = survey->request;
  struct compile_command command = *(struct compile_command *)request->commands->pdata[index];
  g_autoptr(GPtrArray) arguments = arguments_for(request, command.arguments);
  command.arguments = arguments;
  g_autofree char *line = strings_quote(strings_vector(arguments));
  g_autofree char *all =
      g_strdup_printf("%s\n%s\n%d %s", request->fingerprint, command.directory, command.is_cxx, line);
  g_autofree char *key = text_digest(all), *entry_path = g_strdup_printf("%s/%s.json", request->cache, key);
  if ((survey->texts[index] = read_cached(survey, entry_path))) {
    survey->cached++;
    return;
  }
  g_autofree char *id = g_uuid_string_random(), *rule = path_join(request->cache, id), *errors = NULL;
  g_autofree char *ir =
      compile_command_run(&command, request->compiler,
                          STRINGS("-fprofile-instr-generate", FRONTEND_FLAGS, "-gline-tables-only", "-MD",
                                  "-MT", "ir", "-MF", rule, PLAIN_IR_FLAGS),
                          !request->target, &errors);
  if (ir) {
    survey->texts[index] = frontend_list_functions(ir);
    g_autoptr(GPtrArray) inputs = inputs_of(survey, rule, command.directory);
    json_auto_t *entry = json_pack("{s:o,s:o}", "inputs", json_bytes_list(inputs), "functions",
                                   json_bytes(survey->texts[index]));
    json_write(entry_path, entry);
  }
  path_remove(rule);
}

static void add_definitions(struct inventory *inventory, GHashTable *seen, char *text) {
  for (char *line; (line = take_line(&text));) {
    const char *hash = strsep(&line, "\t"), *counters = strsep(&line, "\t"), *place = strsep(&line, "\t");
    if (line && g_hash_table_add(seen, g_strconcat(hash, " ", line, NULL)))
      array_add(inventory->definitions, struct definition, line, place, g_ascii_strtoull(hash, NULL, 10),
                g_ascii_strtoull(counters, NULL, 10));
  }
}

void inventory_take(struct inventory *inventory, const struct inventory_request *request) {
  folder_create(request->cache);
  g_autoptr(GHashTable) digests = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free);
  g_autofree char **texts = g_new0(char *, request->commands->len);
  struct survey survey = {.request = request, .texts = texts, .digests = digests};
  parallel_set_threads(MIN(g_get_num_processors(), MAX_THREADS));
  parallel_for(request->commands->len, survey_compile, &survey);
  *inventory = (struct inventory){array_new(struct definition), strings_new(), survey.cached, 0};
  g_autoptr(GHashTable) seen = string_set_new();
  for (guint i = 0; i < request->commands->len; i++) {
    inventory->failed += !texts[i];
    if (texts[i])
      g_ptr_array_add(inventory->texts, texts[i]);
    add_definitions(inventory, seen, texts[i]);
  }
}

void inventory_clear(struct inventory *inventory) {
  g_array_unref(inventory->definitions);
  g_ptr_array_unref(inventory->texts);
}

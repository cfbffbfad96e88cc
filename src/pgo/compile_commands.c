#include "pgo/compile_commands.h"

#include "base/error.h"
#include "base/files.h"
#include "base/json.h"
#include "base/process.h"
#include "base/response_files.h"
#include "base/strings.h"

static void compile_command_free(void *data) {
  struct compile_command *command = data;
  g_free(command->directory);
  g_free(command->file);
  g_ptr_array_unref(command->arguments);
  g_free(command);
}

static GPtrArray *words_of(const json_t *entry, const char *directory) {
  g_autoptr(GPtrArray) listed = strings_new();
  const json_t *arguments = json_object_get(entry, "arguments");
  size_t count = json_is_string_list(arguments) ? json_array_size(arguments) : 0;
  for (size_t i = 0; i < count; i++)
    strings_add(listed, json_string_value(json_array_get(arguments, i)));
  g_auto(GStrv) split = NULL;
  if (!listed->len && json_string_at(entry, "command"))
    g_shell_parse_argv(json_string_at(entry, "command"), NULL, &split, NULL);
  GPtrArray *words = strings_new();
  arguments_expand(words, split ? (const char *const *)split : strings_vector(listed), directory);
  return words;
}

static bool is_about_output(const char *word) {
  for (const char *const *prefix =
           STRINGS("-MF", "-MT", "-MQ", "-MJ", "-Wp,-MD", "-Wp,-MMD", "-save-temps", "-ftime-trace",
                   "-fmodule-output", "-fsave-optimization-record", "-flto", "-gsplit-dwarf", "-fprofile-use",
                   "-fprofile-instr-", "-fprofile-generate", "-fcs-profile-", "-fprofile-remapping");
       *prefix; prefix++)
    if (g_str_has_prefix(word, *prefix))
      return true;
  return g_strv_contains(STRINGS("-c", "-S", "-MD", "-MMD", "-MP"), word) ||
         (g_str_has_prefix(word, "-o") && !g_str_has_prefix(word, "-objc"));
}

static struct compile_command *read_entry(const json_t *entry, const char *database) {
  const char *directory = json_string_at(entry, "directory"), *file = json_string_at(entry, "file");
  g_autofree char *folder = g_path_get_dirname(database);
  g_autofree char *absolute = g_canonicalize_filename(directory ? directory : ".", folder);
  g_autoptr(GPtrArray) words = words_of(entry, absolute);
  if (!directory || !file || !words->len)
    fatal("%s has an entry without a directory, a file and a command. Have the build system write it again.",
          database);
  const char *const *word = strings_vector(words);
  while (word[1] && g_strv_contains(STRINGS("ccache", "sccache", "distcc"), path_name(*word)))
    word++;
  struct compile_command *command = g_new(struct compile_command, 1);
  *command = (struct compile_command){g_steal_pointer(&absolute), g_strdup(file), strings_new(),
                                      strstr(path_name(*word), "++") != NULL};
  while (*++word) {
    if (g_strv_contains(STRINGS("-o", "-MF", "-MT", "-MQ", "-MJ"), *word) && word[1])
      word++;
    else if (g_strv_contains(STRINGS("-Xclang", "-mllvm"), word[-1]) || !is_about_output(*word))
      strings_add(command->arguments, *word);
  }
  return command;
}

GPtrArray *compile_commands_read(const char *path) {
  g_autofree char *named =
      g_file_test(path, G_FILE_TEST_IS_DIR) ? path_join(path, "compile_commands.json") : g_strdup(path);
  g_autofree char *database = g_canonicalize_filename(named, NULL);
  if (!path_exists(database))
    fatal("there is no %s. Have the build system write one, as CMake does with "
          "-DCMAKE_EXPORT_COMPILE_COMMANDS=ON.",
          named);
  json_auto_t *entries = json_read(database);
  GPtrArray *commands = g_ptr_array_new_with_free_func(compile_command_free);
  size_t i = 0;
  const json_t *entry = NULL;
  json_array_foreach(entries, i, entry) {
    const char *file = json_string_at(entry, "file");
    if (!file || !g_regex_match_simple("\\.(s|S|asm|rc|h|hh|hpp|hxx)$|cmake_pch", file, G_REGEX_RAW, 0))
      g_ptr_array_add(commands, read_entry(entry, database));
  }
  if (!commands->len)
    fatal("%s lists no C or C++ compile. Name the project's compile_commands.json.", named);
  return commands;
}

char *compile_command_run(const struct compile_command *command, const char *compiler,
                          const char *const *flags, bool may_fail, char **errors) {
  g_autoptr(GPtrArray) argv =
      strings_of(compiler, command->is_cxx ? "--driver-mode=g++" : "--driver-mode=gcc");
  strings_add_all(argv, strings_vector(command->arguments));
  strings_add(argv, "-w", "-Qunused-arguments");
  strings_add_all(argv, flags);
  struct command run = {
      .argv = strings_vector(argv), .directory = command->directory, .errors = capture_open()};
  char *output = command_output(&run);
  *errors = capture_finish(run.errors);
  if (!output && !may_fail)
    fatal("%s does not compile:\n%.3000s\nThe command was: %s\nBuild the project first, so that its "
          "generated files are there. For another target, give its headers with --target-flags.",
          command->file, *errors, strings_quote(strings_vector(argv)));
  return output;
}

#include "cli/cli.h"

#include "base/error.h"
#include "base/files.h"
#include "base/strings.h"
#include "bench/statistics.h"

#include <unistd.h>

char **parse_options(char **argv, const struct usage *usage, const GOptionEntry *entries) {
  g_autofree char *name = g_strconcat("turboprop ", argv[0], NULL);
  g_autofree char *examples = g_strconcat("Examples:\n", usage->examples, NULL);
  g_set_prgname(name);
  g_auto(GStrv) operands = NULL;
  GOptionEntry rest[] = {{G_OPTION_REMAINING, 0, 0, G_OPTION_ARG_FILENAME_ARRAY, &operands, NULL, NULL}, {0}};
  g_autoptr(GOptionContext) context = g_option_context_new(usage->operands);
  g_option_context_set_summary(context, usage->summary);
  g_option_context_set_description(context, examples);
  g_option_context_add_main_entries(context, entries, NULL);
  g_option_context_add_main_entries(context, rest, NULL);

  g_auto(GStrv) arguments = g_strdupv(argv);
  g_autoptr(GError) error = NULL;
  if (!g_option_context_parse_strv(context, &arguments, &error))
    fatal_usage("%s. See `%s --help`.", error->message, name);
  return operands ? g_steal_pointer(&operands) : g_new0(char *, 1);
}

void require_option(const void *value, const char *command, const char *option) {
  if (!value)
    fatal_usage("%s is missing. See `turboprop %s --help`.", option, command);
}

void require_bench_size(double seconds, int rounds) {
  if (!(seconds > 0))
    fatal_usage("the time for the benchmark must be above 0 seconds.");
  if (rounds && rounds < MIN_ROUNDS)
    fatal_usage("a 95%% interval takes at least %d rounds.", MIN_ROUNDS);
}

void vector_extend(char ***vector, char *const *more) {
  if (!*more)
    return;
  GPtrArray *all = strings_from((const char *const *)*vector);
  strings_add_all(all, (const char *const *)more);
  g_strfreev(*vector);
  *vector = (char **)g_ptr_array_free(all, FALSE);
}

void require_writable(const char *path) {
  g_autofree char *folder = g_path_get_dirname(path);
  if (g_file_test(path, G_FILE_TEST_IS_DIR))
    fatal("cannot write %s: it is a folder. Name a file.", path);
  if (!path_is_stream(path) && access(folder, W_OK) != 0)
    fatal_errno("cannot write %s", path);
}

void require_distinct(const char *output, char *const *others) {
  g_autofree char *written = path_resolve(output);
  for (; *others; others++) {
    g_autofree char *other = path_resolve(*others);
    if (g_str_equal(written, other) && !path_within(written, "/dev"))
      fatal_usage("writing %s would replace %s, which this command needs. Choose another name.", output,
                  *others);
  }
}

char **split_flags(const char *text, const char *option) {
  char **words = NULL;
  g_autoptr(GError) error = NULL;
  if (text && !g_shell_parse_argv(text, NULL, &words, &error) && error->code != G_SHELL_ERROR_EMPTY_STRING)
    fatal_usage("%s: %s", option, error->message);
  return words;
}

double read_percentage(const char *text, const char *option) {
  char *end = NULL;
  double percent = g_ascii_strtod(text, &end);
  if (end == text || (*end && !g_str_equal(end, "%")) || !(percent >= 0 && percent <= 100))
    fatal_usage("%s %s is no percentage. Write it as 2.5 or 2.5%%.", option, text);
  return percent / 100;
}

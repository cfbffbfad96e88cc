#include "base/response_files.h"

#include "base/files.h"
#include "base/strings.h"

enum { MAX_COMMAND_BYTES = 64 << 10, MAX_DEPTH = 16 };

static void expand(GPtrArray *arguments, const char *const *words, const char *directory, int depth) {
  for (; *words; words++) {
    g_autofree char *path = **words == '@' ? g_canonicalize_filename(*words + 1, directory) : NULL;
    g_autofree char *text = NULL;
    g_auto(GStrv) inner = NULL;
    if (path && depth < MAX_DEPTH && g_file_get_contents(path, &text, NULL, NULL) &&
        g_shell_parse_argv(g_strdelimit(text, "\r", '\n'), NULL, &inner, NULL))
      expand(arguments, (const char *const *)inner, directory, depth + 1);
    else
      strings_add(arguments, *words);
  }
}

void arguments_expand(GPtrArray *arguments, const char *const *words, const char *directory) {
  expand(arguments, words, directory, 0);
}

GPtrArray *arguments_command(const char *program, const GPtrArray *arguments, const char *spill) {
  GPtrArray *command = strings_of(program);
  g_autoptr(GString) text = g_string_new(NULL);
  for (guint i = 0; i < arguments->len; i++) {
    g_string_append_c(text, '"');
    for (const char *next = arguments->pdata[i]; *next; next++)
      g_string_append_printf(text, strchr("\"\\", *next) ? "\\%c" : "%c", *next);
    g_string_append(text, "\"\n");
  }
  if (text->len <= MAX_COMMAND_BYTES) {
    strings_add_all(command, strings_vector(arguments));
  } else {
    file_write(spill, text->str, (gssize)text->len);
    strings_addf(command, "@%s", spill);
  }
  return command;
}

// A compilation database, compile_commands.json.
#pragma once

#include <glib.h>
#include <stdbool.h>

struct compile_command {
  char *directory, *file;
  GPtrArray *arguments; // without the compiler's name, and without all that names or makes an output
  gboolean is_cxx;
};

// Runs one with another clang and more flags, and returns what it wrote to the two streams. If it fails,
// returns NULL or stops the program.
char *compile_command_run(const struct compile_command *command, const char *compiler,
                          const char *const *flags, bool may_fail, char **errors);

// An array of those, for C and C++ sources. `path` may be the file's folder.
GPtrArray *compile_commands_read(const char *path);

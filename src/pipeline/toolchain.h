// A clang, and the tools of the same LLVM release.
#pragma once

#include <glib.h>

enum { OLDEST_LLVM = 19, TESTED_LLVM = 22 };

enum tool { TOOL_LINKER, TOOL_PROFDATA, TOOL_OBJCOPY, TOOL_AR, TOOL_NM, TOOL_PROFILE_RUNTIME, TOOLS };

// What is missing is NULL.
struct toolchain {
  char *compiler;
  char *description; // the first line of its --version
  char *problem;     // why the compiler cannot be used, or NULL
  unsigned version;
  char *tools[TOOLS];
};

// `compiler` is a name or a path. NULL picks the newest clang in PATH.
void toolchain_find(struct toolchain *toolchain, const char *compiler);
void toolchain_clear(struct toolchain *toolchain);

const char *tool_name(enum tool tool);

// The command that installs what is missing, or NULL if nothing is.
char *toolchain_install_command(const struct toolchain *toolchain);

// Stops the program unless all is there.
void toolchain_require(const struct toolchain *toolchain);

// Changes when any of the tools does.
char *toolchain_fingerprint(const struct toolchain *toolchain);

// The full paths of the programs in PATH whose names match a regular expression.
GPtrArray *programs_matching(const char *pattern);

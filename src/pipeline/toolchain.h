// A compiler, and the tools of the same release.
#pragma once

#include <glib.h>
#include <stdbool.h>

enum { OLDEST_LLVM = 19, TESTED_LLVM = 22, OLDEST_GCC = 12 };

enum tool {
  TOOL_LINKER,
  TOOL_MERGER, // of profiles
  TOOL_OBJCOPY,
  TOOL_AR,
  TOOL_RANLIB,
  TOOL_NM,
  TOOL_PROFILE_RUNTIME,
  TOOL_DEMANGLER,
  TOOL_CODE_GENERATOR, // clang only
  TOOL_COUNTS_READER,  // GCC only, as is the next
  TOOL_CXX,
  TOOLS
};

// What is missing is NULL.
struct toolchain {
  char *compiler;
  char *description; // the first line of its --version
  char *problem;     // why the compiler cannot be used, or NULL
  bool is_gcc;
  unsigned version;
  char *tools[TOOLS];
};

// `compiler` is a name or a path. NULL picks the newest clang in PATH.
void toolchain_find(struct toolchain *toolchain, const char *compiler);
void toolchain_clear(struct toolchain *toolchain);
typedef struct toolchain toolchain_t;
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(toolchain_t, toolchain_clear)

// NULL for a tool that this kind of compiler has no use for.
const char *tool_name(const struct toolchain *toolchain, enum tool tool);

// The command that installs what is missing, or NULL if nothing is.
char *toolchain_install_command(const struct toolchain *toolchain);

// Stops the program unless all is there.
void toolchain_require(const struct toolchain *toolchain);

// Changes when any of the tools does.
char *toolchain_fingerprint(const struct toolchain *toolchain);

// The full path of the newest NAME or NAME-VERSION of LLVM in PATH, or NULL.
char *newest_llvm_program(const char *name);

// The full paths of the programs in PATH whose names match a regular expression.
GPtrArray *programs_matching(const char *pattern);

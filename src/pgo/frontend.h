// Frontend instrumentation hashes a function's source, so its counts can serve other targets. What clang made
// of a file is read from its IR as text, before any pass has run.
#pragma once

#include <glib.h>
#include <stdint.h>

// Both the counting and the optimized compile need these, or clang leaves out every function in a system
// header and the targets of indirect calls.
#define FRONTEND_FLAGS "-mllvm", "-system-headers-coverage", "-mllvm", "-enable-value-profiling"

// Mismatches are judged on the evidence; the project's -Werror must not judge them first.
#define FRONTEND_USE_FLAGS                                                                                   \
  FRONTEND_FLAGS, "-Wno-profile-instr-out-of-date", "-Wno-profile-instr-unprofiled",                         \
      "-Wno-profile-instr-missing"

#define PLAIN_IR_FLAGS "-Xclang", "-disable-llvm-passes", "-fno-lto", "-S", "-emit-llvm", "-o", "-"

// From a compile with a profile: adds a line with the name of each function that got counts. Consumes `ir`.
void frontend_list_accepted(char *ir, GString *accepted);

// From a counting compile with line tables: a line "HASH COUNTERS PLACE NAME" for each function, with tabs
// between. PLACE is FILE:LINE, without the file's folder, or empty if it is not known. Consumes `ir`.
char *frontend_list_functions(char *ir);

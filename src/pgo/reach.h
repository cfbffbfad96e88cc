// How much of a profile the compiler really applied.
//
// A silent compiler proves nothing, so the evidence is positive: with REACH_OPTION, LLVM prints each function
// whose counts it has accepted.
#pragma once

#include <glib.h>
#include <stdbool.h>

#define REACH_OPTION "-pgo-view-raw-counts=text"

// Sorts a compiler's error output into lines that name an accepted function, and real diagnostics.
void reach_split_output(char *output, GString *accepted, GString *diagnostics);

// Only functions that ran in the training count.
struct reach {
  unsigned functions, reached_functions;
  double counts, reached_counts;
  bool only_static_missed;
  char *hottest_miss; // NULL if there is none
};

// `profile` is in llvm-profdata's text form. Both texts are consumed.
struct reach reach_of_compiles(char *profile, char *accepted);

// The same from a linker's output, in which the lines of many threads are mixed.
struct reach reach_of_links(char *profile, const char *output);

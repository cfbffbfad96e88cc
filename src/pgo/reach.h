// How much of a profile the compiler really applied.
//
// A silent compiler proves nothing, so the evidence is positive: with REACH_OPTION, LLVM prints each function
// whose counts it has accepted.
#pragma once

#include "base/json.h"

#include <glib.h>
#include <stdbool.h>

#define REACH_OPTION "-pgo-view-raw-counts=text"

// Sorts a compiler's error output into lines that name an accepted function, and real diagnostics.
void reach_split_output(char *output, GString *accepted, GString *diagnostics);

enum { LISTED_MISSES = 10 };

// Only functions that ran in the training count.
struct reach {
  unsigned functions, reached_functions;
  double counts, reached_counts;
  struct miss {
    char *name; // NULL past the last
    double count;
  } misses[LISTED_MISSES]; // the hottest first
  bool only_static_missed;
};

// `profile` is in llvm-profdata's text form. Both texts are consumed. `accepted` has a function to a line, as
// "NAME Hash: HASH" or as either part alone.
struct reach reach_of_compiles(char *profile, char *accepted);

// The same for the context-sensitive records, from a linker's output, in which the lines of many threads are
// mixed.
struct reach reach_of_links(char *profile, const char *output);

// For a measure that is made elsewhere.
void reach_add(struct reach *reach, const char *name, double count, bool reached);

double reach_share(const struct reach *reach);
bool reach_is_enough(const struct reach *reach);
char *reach_describe(const struct reach *reach);
json_t *reach_json(const struct reach *reach, const char *demangler);

void reach_clear(struct reach *reach);
typedef struct reach reach_t;
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(reach_t, reach_clear)

// Getting the counts out of an instrumented program, however it ends and whoever runs it.
#pragma once

#include <glib.h>

// Compiles the code that saves counts into `folder`, as `object`. Returns the linker's arguments for it.
// With no folder, the program saves them where COUNTS_VARIABLE says.
#define COUNTS_VARIABLE "TURBOPROP_COUNTS"
GPtrArray *counters_prepare(const char *compiler, const char *folder, const char *object, const char *log);

struct raw_profiles {
  GPtrArray *files;     // the usable ones
  GPtrArray *build_ids; // of the binary that wrote each
  unsigned damaged;     // files
  unsigned saved, lost; // processes
};

// Takes stock of what a training left in `folder`.
struct raw_profiles raw_profiles_find(const char *profdata_tool, const char *folder);
void raw_profiles_clear(struct raw_profiles *raw);

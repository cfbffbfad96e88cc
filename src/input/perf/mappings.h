// Tells which of a profiler's mappings are of the subjects, and where they put the code.
#pragma once

#include "input/perf/tally.h"

struct mapping {
  int process;
  uint64_t time, start, length, file_offset;
  const char *path;
  const char *build_id; // in hexadecimal; NULL if the profiler gave none
  uint64_t inode;       // 0 if it gave none
  bool is_data;
};

struct mappings *mappings_new(struct reading *reading, const struct span *spans, struct processes *processes);
void mappings_free(struct mappings *mappings);

void mappings_add(struct mappings *mappings, const struct mapping *mapping);

// An entry of the profile's table of build IDs. It may come after the mappings that it is about.
void mappings_name_build(struct mappings *mappings, const char *path, const char *build_id);

// For input with no mappings: the windows of the subjects that are always at the same address.
const GArray *mappings_fixed_windows(const struct mappings *mappings);

// Why the mappings give the subject no samples, or wrong ones. NULL if they are not at fault.
char *mappings_problem(const struct mappings *mappings, size_t subject);

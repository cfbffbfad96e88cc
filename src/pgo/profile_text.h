// The records of a profile in llvm-profdata's text form.
#pragma once

#include <stdbool.h>
#include <stdint.h>

struct profile_record {
  const char *name;
  uint64_t hash, counter_count;
  double count; // the sum of the counters
  char *values; // the lines of the counters and of any value profile
};

// Consumes the next record of `*text`, which the record then points into. False at the end.
bool profile_take_record(char **text, struct profile_record *record);

// Branch profiles, in any format, which is told from the content.
#pragma once

#include "elf/binary.h"
#include "input/branches.h"

#include <jansson.h>

struct branch_record {
  uint64_t from, to;
};

// Is shown each stretch of consecutive taken branches, oldest first. Calls with different `worker`s, which
// are below MAX_THREADS, may come at the same time.
typedef void trace_visitor(void *context, unsigned worker, const struct branch_record *trace, size_t count,
                           double weight);

// A binary, and what the profiles say of it.
struct subject {
  const struct binary *binary;
  struct branches branches;
  trace_visitor *visit_trace; // may be NULL
  void *trace_context;
};

struct input {
  char *path;
  double weight;
};

// How to read a sampling profiler's output.
struct input_options {
  char *recorded_name, *recorded_id; // NULL: the binary's own
  bool ignore_build_id;
  bool keeps_repeats; // counts a top entry that the processor stored twice
};

// An array of struct input.
GArray *inputs_new(void);

// Adds a file, or each line of "@LIST". A line is "FILE" or "WEIGHT,FILE".
void inputs_add(GArray *inputs, const char *name, double weight);

// Adds "WEIGHT,FILE". Returns false if the text is not that.
bool inputs_add_weighted(GArray *inputs, const char *text);

// Reads each input once, for all subjects, and returns an array with the statistics of each. If there is a
// subject of which no input says anything, sets `*problem` to why.
json_t *inputs_read(const GArray *inputs, const struct input_options *options, struct subject *subjects,
                    size_t subject_count, char **problem);

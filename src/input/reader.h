// A format is a file that defines a struct reader, which input.c lists.
#pragma once

#include "input/input.h"
#include "input/stream.h"

enum statistic {
  // Each sample is counted in the first, and in one of the next four.
  SAMPLES,
  SAMPLES_USED,
  SAMPLES_OUTSIDE,
  SAMPLES_WITHOUT_BRANCHES,
  SAMPLES_FILTERED,
  // So is each branch record, in one of the next six.
  RECORDS,
  RECORDS_USED,
  RECORDS_OUTSIDE,
  RECORDS_IN_KERNEL,
  RECORDS_REPEATED,
  RECORDS_FILTERED,
  RECORDS_NOT_TAKEN,

  BACKWARD_RUNS,
  MAPPINGS,
  MAPPINGS_USED,
  LOST_BY_PROFILER,
  BYTES_CUT_OFF,
  UNKNOWN_RECORDS,
  UNKNOWN_FLAGS,
  LARGER_ATTRIBUTES,
  EXTRA_EVENTS,
  EMPTY_BUILD_IDS,
  STATISTIC_COUNT
};

// One pass over one input.
struct reading {
  struct stream stream;
  const struct input_options *options;
  double weight;            // for the trace visitors; the counts are weighted later
  struct subject *subjects; // with the counts of this input alone
  char **problems;          // for each subject: why the input says nothing of it, if the reader knows
  size_t subject_count;
  uint64_t statistics[STATISTIC_COUNT];
};

struct reader {
  const char *format;
  bool (*recognises)(const struct stream *stream);
  void (*read)(struct reading *reading);
};

extern const struct reader recording_reader, branch_list_reader, perf_data_reader, frequencies_reader,
    aggregated_reader, perf_script_reader;

// The rest is for formats that hold the ELF file's addresses.

// The only subject. Stops the program if there are several, since the input does not say which it means.
struct subject *reading_sole_subject(const struct reading *reading);

// The address if it is in the subject's code, or else OUTSIDE_BINARY.
uint64_t subject_address(const struct subject *subject, uint64_t written);

// Adds a branch to one of a subject's tables, and to the statistics. `table` is NULL for another binary.
void reading_count(struct reading *reading, struct pair_counts *table, uint64_t from, uint64_t to,
                   uint64_t count);

// Adds a run, unless it is backward or leaves the binary.
void reading_run(struct reading *reading, struct subject *subject, uint64_t first, uint64_t last,
                 uint64_t count);

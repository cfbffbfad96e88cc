#include "input/reader.h"

#include "base/error.h"

struct subject *reading_sole_subject(const struct reading *reading) {
  if (reading->subject_count > 1)
    fatal("%s does not say which binary its addresses are in. Convert one binary at a time.",
          reading->stream.name);
  return reading->subjects;
}

uint64_t subject_address(const struct subject *subject, uint64_t written) {
  uint64_t address = binary_written_address(subject->binary, written);
  return binary_has_code_at(subject->binary, address) ? address : OUTSIDE_BINARY;
}

void reading_count(struct reading *reading, struct pair_counts *table, uint64_t from, uint64_t to,
                   uint64_t count) {
  bool used = table && (from != OUTSIDE_BINARY || to != OUTSIDE_BINARY);
  if (used)
    pair_counts_add(table, from, to, count);
  reading->statistics[RECORDS] += count;
  reading->statistics[used ? RECORDS_USED : RECORDS_OUTSIDE] += count;
}

void reading_run(struct reading *reading, struct subject *subject, uint64_t first, uint64_t last,
                 uint64_t count) {
  if (first == OUTSIDE_BINARY || last == OUTSIDE_BINARY)
    return;
  if (first <= last)
    pair_counts_add(&subject->branches.runs, first, last, count);
  else
    reading->statistics[BACKWARD_RUNS] += count;
}

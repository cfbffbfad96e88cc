// One thread's counts of sampled branches. This is the loop that conversion spends its time in.
//
// The code of all subjects is numbered in one 32-bit space, so that a branch, the start of the run before it
// and their count fit in 16 bytes, and one probe of a small table counts both branch and run.
#pragma once

#include "input/perf/processes.h"
#include "input/reader.h"

// The part of the space that a subject has: its code from the ELF address `low` on.
struct span {
  uint64_t low;
  uint32_t offset, length;
};

// One for each subject. Stops the program if they do not fit.
struct span *spans_new(const struct reading *reading);

struct windows {
  const struct window *items;
  size_t count;
};

// A branch as perf.data holds it.
struct stack_entry {
  uint64_t from, to, flags;
} __attribute__((packed));

struct tally *tally_new(struct reading *reading, const struct span *spans, unsigned worker);
void tally_free(struct tally *tally);

// The statistics that this thread may add to.
uint64_t *tally_statistics(struct tally *tally);

// A sample of taken branches, newest first.
void tally_stack(struct tally *tally, struct windows windows, const struct stack_entry *stack, size_t count);

// A sample of one branch.
void tally_lone(struct tally *tally, struct windows windows, struct branch_record branch, bool taken);

// Adds everything to the reading, as the last use of these tallies.
void tallies_finish(struct tally *const *tallies, size_t count);

// Whether either end of the branch is in a window.
bool windows_hold(struct windows windows, const struct stack_entry *entry);

// What perf's two formats share: threads that take turns at the input and count its samples.
//
// In its turn a thread reads a piece, follows the events in it, and notes each sample with the windows that
// its process has at that moment. It then counts those samples while the next thread has its turn. Counts add
// up in any order, so the result does not depend on the number of threads.
#pragma once

#include "input/perf/mappings.h"

struct sample {
  const void *data;
  uint64_t detail; // the format's own
  guint first_window, window_count;
};

struct worker {
  struct tally *tally;
  char *buffers[2]; // for the input, and for what is unpacked from it
  GArray *samples, *windows;
  GArray *stack; // struct stack_entry, for the format to use
};

struct sampler {
  struct reading *reading;
  struct span *spans;
  struct processes *processes;
  struct mappings *mappings;
};

struct sample_format {
  // Only one thread at a time. Returns false at the end of the input.
  bool (*take_turn)(void *format, struct worker *worker);
  void (*count)(const void *format, struct worker *worker, const struct sample *sample,
                struct windows windows);
};

void sampler_init(struct sampler *sampler, struct reading *reading);
void sampler_clear(struct sampler *sampler);

// Valid until the next event or the next call.
struct windows sampler_windows(const struct sampler *sampler, int process, uint64_t time);

// Keeps a sample for after the turn. Its data must lie in one of the worker's buffers.
void worker_add(struct worker *worker, const void *data, uint64_t detail, struct windows windows);

// Reads to the end, and adds the counts to the reading.
void sampler_run(struct sampler *sampler, const struct sample_format *format, void *context);

// Gives the reading a problem for each subject that has no counts.
void sampler_explain(const struct sampler *sampler, const char *how_to_record);

// What the records of a perf.data file mean. data.c finds them.
#pragma once

#include "input/perf/events.h"
#include "input/perf/sampler.h"
#include "input/perf/spe.h"

#include <linux/perf_event.h>

// The records that perf itself writes. Those below the first are the kernel's.
enum {
  RECORD_ATTRIBUTE = 64,
  RECORD_TRACING_DATA = 66,
  RECORD_BUILD_ID = 67,
  RECORD_ROUND_END = 68,
  RECORD_TRACE_INFO = 70,
  RECORD_TRACE = 71,
  RECORD_TIME_CONVERSION = 79,
  RECORD_COMPRESSED = 81,
  RECORD_COMPRESSED_2 = 83,
};

struct records {
  struct sampler sampler;
  struct events events;
  GByteArray *waiting[2]; // samples that may be ahead of their mappings: the older and the newer
  bool has_spe;
  int trace_thread; // of the trace that is being read
  uint64_t time_shift, time_multiplier, time_zero;
};

void records_init(struct records *records, struct reading *reading);
void records_clear(struct records *records);

// `worker` is needed only for samples and the end of a round. Returns false if the record is damaged.
bool records_add(struct records *records, struct worker *worker, const struct perf_event_header *header,
                 struct cursor body);

void records_add_spe(struct records *records, struct worker *worker, const struct spe_record *record);

// Counts the samples that still wait.
void records_finish(struct records *records, struct worker *worker);

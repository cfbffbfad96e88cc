// The packets of Arm's Statistical Profiling Extension. A record is a run of packets about one sampled
// instruction, closed by an End or a Timestamp.
#pragma once

#include "base/cursor.h"

struct spe_record {
  uint64_t address, target, timestamp;
  int thread;
  bool has_thread, is_branch, is_conditional, retired, not_taken;
};

enum spe_step { SPE_RECORD_DONE, SPE_NEEDS_MORE, SPE_DAMAGED };

// Adds packets to `record` until it is whole, or the next packet is not whole or not valid.
enum spe_step spe_decode(struct cursor *packets, struct spe_record *record);

// Chooses where in a function to count, and works out all other counts from those.
#pragma once

#include "input/branches.h"
#include "record/code.h"

// The places in a piece that control passes.
enum site {
  SITE_CALLED,  // into the function; the first piece only
  SITE_UNWOUND, // into a landing pad; cannot hold a counter
  SITE_START,
  SITE_AFTER_CALL, // back from the piece's last call
  SITE_TAKEN,      // out by a jump or a return
  SITE_NEXT,       // out by falling through
  SITES
};

struct flow {
  const struct code *code;
  uint32_t (*counters)[SITES]; // for each piece; NONE where nothing is counted
  uint32_t dispatch_counters;  // the first; each indirect jump in turn has one for each piece
  uint32_t counter_count;
};

// Counters are numbered from 0. The same code always gives the same plan.
void flow_plan(struct flow *flow, const struct code *code);
void flow_clear(struct flow *flow);

void flow_solve(const struct flow *flow, const uint64_t *counters, struct branches *branches);

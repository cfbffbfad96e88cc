// What went into a link, as lld's --trace lists it.
#pragma once

#include "pipeline/stand_in/stand_in.h"

struct link_inputs {
  GPtrArray *files;     // the project's objects and archives, as absolute paths
  GPtrArray *libraries; // its shared libraries
  GPtrArray *strangers; // pairs: an object that lacks this build's flags, and what it lacks
};

// Lines of `trace` that name no input are the linker's own output, and are printed.
struct link_inputs link_inputs_read(const struct build_plan *plan, char *trace);
void link_inputs_clear(struct link_inputs *inputs);

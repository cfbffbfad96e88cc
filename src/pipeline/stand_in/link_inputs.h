// What went into a link, as the linker's --trace lists it.
#pragma once

#include "pipeline/stand_in/stand_in.h"

struct link_inputs {
  GPtrArray *files;     // the project's objects and archives, as absolute paths
  GPtrArray *libraries; // its shared libraries
  GPtrArray *strangers; // pairs: an object that lacks this build's flags, and what it lacks
  GPtrArray *units;     // the objects' marks, without UNIT_MARK
  bool has_outside_bitcode;
};

// Lines of `trace` that name no input are the linker's own output, and are printed.
struct link_inputs link_inputs_read(const struct build_plan *plan, char *trace);
void link_inputs_clear(struct link_inputs *inputs);

// Notes that the object at `path` was linked from others, none of which lacked anything.
void link_inputs_vouch_for(const struct build_plan *plan, const char *path);

// The file that runs in place of a recorded binary: the original, with new segments for the shadow text and
// the counters.
#pragma once

#include "record/shadow.h"

// Starts the new segment above everything that the binary loads.
void image_begin(const struct binary *binary, struct assembler *out);

// Ends the segment with the runtime and writes the file. `parameters.resume` is filled in here.
void image_write(struct shadow *shadow, struct runtime_parameters parameters, const char *path);

// Where a benchmark's work lies in a binary before and after its layout, as report.json has it under
// `pictures`.
#pragma once

#include "base/json.h"
#include "layout/stored.h"

struct picture_request {
  const char *before, *after; // binaries with address maps
  const char *before_recording, *after_recording;
  const struct stored_layout *layout; // of `after`
  const char *demangler;
};

// NULL if no code of the binary ran.
json_t *picture_take(const struct picture_request *request);

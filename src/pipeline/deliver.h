// Writing the result to --out.
#pragma once

#include "pipeline/pipeline.h"

// Stops the program now if the result could not be written later.
void deliver_require_possible(const struct optimize_options *options);

// Everything is made in full before the first file of an earlier result is replaced. Files in --out that no
// turboprop wrote stay. Returns the report.
json_t *deliver(struct pipeline *pipeline, enum stage shipped);

// Writes the binaries that are to be trained elsewhere, and returns their folder. `binaries` is their stage.
char *deliver_export(struct pipeline *pipeline, const char *binaries);

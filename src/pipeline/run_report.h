// What report.json holds.
#pragma once

#include "pipeline/pipeline.h"

json_t *run_report(struct pipeline *pipeline, enum stage shipped);

// How much of the stored profiles fits.
json_t *run_report_fit(struct pipeline *pipeline);

// What became of each function in a port.
#pragma once

#include "base/json.h"
#include "port/pairing.h"

void port_summarize(json_t *report, const GArray *records, const GArray *functions);

// The share of the counts that the target got.
double port_share(const json_t *report);

char *port_summary_text(const json_t *report);

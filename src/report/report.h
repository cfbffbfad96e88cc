// The result of `optimize`, for people. Both forms are made from what report.json holds.
#pragma once

#include "base/json.h"

char *report_text(const json_t *report);

// One page that needs no other file.
char *report_html(const json_t *report);

// How much of the stored profiles fits, from the report's `fit`.
char *report_fit(const json_t *fit);

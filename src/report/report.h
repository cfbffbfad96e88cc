// The result of `optimize`, for people. Both forms are made from what report.json holds.
#pragma once

#include "base/json.h"

#include <stdbool.h>

#define REPORT "report.json"
enum { REPORT_VERSION = 1 };

// What the two forms share.
char *report_summary(const json_t *report);
char *report_interval(const json_t *comparison);
bool report_ships(const json_t *report, const json_t *stage);

char *report_text(const json_t *report);

// One page that needs no other file.
char *report_html(const json_t *report);

// How much of the stored profiles fits, from the report's `fit`.
char *report_fit(const json_t *fit);

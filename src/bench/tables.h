// A benchmark's results, for a terminal, a spreadsheet and a page.
#pragma once

#include "base/json.h"

char *table_text(const json_t *results);
char *table_csv(const json_t *results);
char *table_markdown(const json_t *results);

// What a result is of: its command, or its place in a suite.
char *result_label(const json_t *result);

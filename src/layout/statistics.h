// What a conversion found and did, in numbers.
#pragma once

#include "layout/layout.h"

json_t *layout_statistics(const struct layout *layout, const char *binary_path);

// `statistics` is an object of arrays of objects. Gives a paragraph for each of those.
char *statistics_text(json_t *statistics);

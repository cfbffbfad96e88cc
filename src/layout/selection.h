// Which functions a layout can name, so that the compiler finds them.
#pragma once

#include "layout/layout.h"

// An array of struct function_layout with no clusters yet, for the functions that have a graph.
GArray *select_functions(const struct layout_request *request, struct left_out *left_out);

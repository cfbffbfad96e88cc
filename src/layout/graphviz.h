// Each hot function's graph, for Graphviz.
#pragma once

#include "layout/layout.h"

// Writes 0xADDRESS.dot for each, and cfg-index.txt, which lists them.
void graphviz_write(const struct layout *layout, const char *folder);

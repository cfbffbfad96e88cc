// Profiles that were made on another machine, sorted by the stage that they train.
#pragma once

#include "pipeline/optimize.h"

struct imports {
  GArray *of[STAGES]; // struct weighted_path
  char *digest[STAGES];
};

// `paths` are files or folders, and may be NULL.
void imports_open(struct imports *imports, char *const *paths);
void imports_close(struct imports *imports);

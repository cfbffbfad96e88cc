// Runs a command that sees other files in place of some binaries, while the disk stays as it is.
#pragma once

#include <stdbool.h>

bool overlay_is_possible(void);

// Each file in `stand_ins` covers the one at the same position in `binaries`. Returns the command's status.
int overlay_run(const char *const *binaries, const char *const *stand_ins, const char *const *argv);

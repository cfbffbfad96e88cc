// The command that builds the project: the user's, or the usual one of its build system.
#pragma once

#include "pipeline/optimize.h"

// Stops the program unless there is one. It is quick, so it can come before the source is copied.
void build_command_require(const struct optimize_options *options);

// By what is in the copy, which lacks what git ignores, such as a generated configure script.
char *build_command_choose(const struct optimize_options *options, const char *copy);

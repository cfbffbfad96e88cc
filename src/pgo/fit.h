// How much of a profile fits the compiles of a compilation database.
#pragma once

#include "pgo/compile_commands.h"
#include "pgo/reach.h"

// Runs each compile as far as the profile is read. `profile` is the path of an indexed one, and `text`, which
// is consumed, its text form.
struct reach fit_to_compiles(const char *compiler, const GPtrArray *commands, const char *profile,
                             char *text);

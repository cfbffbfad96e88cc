// Arguments that stand in a file, which a command names as @FILE.
#pragma once

#include <glib.h>

// Appends `words`, with each response file replaced by what it holds. Paths count from `directory`.
void arguments_expand(GPtrArray *arguments, const char *const *words, const char *directory);

// The command for `program` with these arguments. Long ones go through a response file at `spill`.
GPtrArray *arguments_command(const char *program, const GPtrArray *arguments, const char *spill);

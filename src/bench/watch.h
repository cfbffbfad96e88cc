// Finds instrumented code in all that a command really runs, through any scripts, stripped or not.
#pragma once

#include <stdbool.h>

// Runs a shell line under ptrace, with no input and its output to a descriptor. Returns whether it was run
// and succeeded, which a command that uses ptrace itself does not. Sets `*instrumented` to a file's path, or
// NULL.
bool watch_command(const char *line, int output, char **instrumented);

// Recording with perf, on a processor that keeps branch records.
#pragma once

// Runs the command, writes perf's own file at `path`, and returns the command's status. Stops the program if
// this machine has no branch records, or none fell in the binaries.
int hardware_record(const char *const *binaries, const char *const *argv, const char *path);

// Running other programs.
#pragma once

#include <glib.h>
#include <stdbool.h>

struct command {
  const char *const *argv;
  const char *directory;    // NULL: the current one
  char *const *environment; // NULL: ours
  const char *log;          // appended to by both output streams; the input is then empty
  const char *input;        // text for it to read
  int output, errors;       // descriptors for the two streams, if above zero
};

struct outcome {
  int status; // as a shell gives it: 128 + N for signal N, 127 for a program that cannot start
  double wall_seconds;
  double cpu_seconds, peak_bytes; // with the children that it waited for
};

#define SHELL_LINE(line) ((const char *const[]){"/bin/sh", "-c", line, NULL})

struct outcome command_run(const struct command *command);

// Stops the program unless the command succeeds. `command->log` must be set.
struct outcome command_require(const struct command *command, const char *what, const char *cure);

// Stops the program with `cause`, the command, the end of its log, and `cure`.
_Noreturn void command_fail(const struct command *command, const char *cause, const char *cure);

// Runs a command and returns its standard output, or NULL if it failed. Its errors go to `command->log`,
// or nowhere.
char *command_output(const struct command *command);

// A nameless file to give a command as a stream, and everything that was written to one, which it closes.
int capture_open(void);
char *capture_finish(int descriptor);

// Such a stream that adds to a named file, and so outlasts a kill.
int log_open(const char *path);

// Calls `work` in a copy of this process, so that an error there does not stop this one. What it says goes
// to `log`. Returns whether it came to its end.
bool process_attempt(void (*work)(void *context), void *context, const char *log);

// The memory of the largest process since the last call: this one, or any of a command.
double process_take_peak_bytes(void);

int shell_status(int wait_status);

// From now on, the commands that this process starts end when it does, even if it is killed.
void process_guard_children(void);

// The commands, a file each, and what they share.
#pragma once

#include <glib.h>

// `argv` starts with the command's name. Each returns the exit status.
int command_optimize(char **argv);
int command_rebuild(char **argv);
int command_profile_merge(char **argv);
int command_profile_check(char **argv);
int command_profile_port(char **argv);
int command_record(char **argv);
int command_layout(char **argv);
int command_bench(char **argv);
int command_report(char **argv);
int command_doctor(char **argv);

struct usage {
  const char *operands, *summary, *examples;
};

// Fills in the options and returns the other arguments. Handles --help and wrong usage by exiting.
char **parse_options(char **argv, const struct usage *usage, const GOptionEntry *entries);

// `value` is an option's variable.
void require_option(const void *value, const char *command, const char *option);

// Checks the two ways to size a benchmark.
void require_bench_size(double seconds, int rounds);

// Appends `more` to a string vector that may be NULL.
void vector_extend(char ***vector, char *const *more);

// Stops the program now if a file could not be written at `path` later.
void require_writable(const char *path);

// Stops the program if writing `output` would replace one of `others`.
void require_distinct(const char *output, char *const *others);

// The words of an option's value, as a shell would split it. NULL if there are none.
char **split_flags(const char *text, const char *option);

// "90" or "90%", as a share.
double read_percentage(const char *text, const char *option);

// clang's profiles, raw, indexed or as text: telling their kinds apart, and merging them safely.
#pragma once

#include <glib.h>
#include <stdbool.h>
#include <stdint.h>

enum profile_kind { PROFILE_NONE, PROFILE_FRONTEND, PROFILE_IR, PROFILE_CONTEXT_SENSITIVE };

// By its header. A file that is named like a profile and has none counts as PROFILE_NONE.
enum profile_kind profile_kind_of(const char *path);
bool profile_is_named_like_one(const char *path);

struct weighted_path {
  char *path;
  uint64_t weight;
};

// An array of those, which owns the paths.
GArray *weighted_paths_new(void);
void weighted_paths_add(GArray *paths, const char *path, uint64_t weight);

// Leaves out damaged inputs, says which, and returns their number. Stops the program if no count remains or
// if the kinds cannot be mixed. The output is indexed.
unsigned profiles_merge(const char *merger, const GArray *inputs, const char *output);
// The same for one input.
void profile_write_indexed(const char *merger, const char *input, const char *output);

// The profile in llvm-profdata's text form. Stops the program if the tool cannot read it.
char *profile_as_text(const char *merger, const char *path);

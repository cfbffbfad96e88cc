// The choices in the later stages whose best setting depends on the program.
#pragma once

#include <stdbool.h>

// How far the links trade the size of the code for fewer instructions.
enum code_size { CODE_USUAL, CODE_COMPACT, CODE_ROOMY, CODE_SIZES };

struct variant {
  const char *folder; // below the scratch folder: has its stages and its profiles
  enum code_size code_size;
  bool clones_paths;
};

const char *code_size_name(enum code_size size);

// CODE_SIZES for any other name.
enum code_size code_size_named(const char *name);

// For lld. Stored context-sensitive counts fit only a link with the same flags, so these never change.
const char *const *code_size_flags(enum code_size size);

// GCC's counts: a folder with a .gcda file for each object.
#pragma once

#include "pgo/profiles.h"

// With a file's name after it, has the compiler write there which counts it accepted.
#define GCOV_DUMP_OPTION "-fdump-ipa-profile="

// GCC's files do not name functions, so a function is known by a hash of its counts. These two give the
// counts in llvm-profdata's text form, and a line with that hash for each function in a dump, which is
// consumed.
char *gcov_as_text(const char *reader, const char *folder);
void gcov_list_accepted(char *dump, GString *accepted);

bool gcov_is_folder(const char *path);

// `inputs` are struct weighted_path, of folders. Makes the folder `output`.
void gcov_merge(const char *merger, const GArray *inputs, const char *output);

// ThinLTO adds ".llvm." and a hash of its module to a static function that other modules use, and a
// context-sensitive profile has those names. Any edit to the module changes the hash.
#pragma once

#include <glib.h>

// `text`, a profile in text form, with the hashes that the functions in `names` now have. NULL if none has
// changed.
char *promoted_names_update(const char *text, const GPtrArray *names);

// Which of the user's files go into the scratch copy.
#pragma once

#include <glib.h>

// Paths relative to `source`, sorted, folders included. `includes` are relative paths to take even if git
// ignores them; `excluded` are absolute paths never to take. Adds the bytes of the files to `*size`.
GPtrArray *source_list(const char *source, const char *const *includes, const char *const *excluded,
                       guint64 *size);

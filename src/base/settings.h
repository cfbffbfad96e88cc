// Files of `key = value` lines.
#pragma once

#include <glib.h>
#include <stdbool.h>

// Keys ahead of any [section] are in `first_group`, and so are all if the file is not to have sections. Stops
// the program at a line that cannot be read, and at a key that is set twice.
GKeyFile *settings_load(const char *path, const char *first_group, bool has_sections);

// turboprop.ini: the long options of a command as `key = value` lines.
#pragma once

#include <glib.h>

// Sets each option that the command line left unset. A list is split into words as a shell would.
void settings_file_apply(const char *path, const GOptionEntry *entries);

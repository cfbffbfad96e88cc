// The folders in which a binary looks for its libraries.
#pragma once

#include "elf/binary.h"

// Where a delivered binary finds the project's libraries. A link may add slashes, to fix the path's length.
#define DELIVERED_LIBRARIES "$ORIGIN/../lib"

// What a dynamic entry's string becomes once `folder` is gone. NULL for an entry that names no path.
char *search_path_without(const struct binary *binary, const Elf64_Dyn *entry, const char *folder);

// Takes `folder` out of the RUNPATH and the needed libraries of the binary at `path`, in place. With no
// folder, takes out only the added slashes.
void search_path_forget(const char *path, const char *folder);

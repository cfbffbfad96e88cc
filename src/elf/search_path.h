// Where a binary looks for its libraries.
#pragma once

// Removes every trace of `folder` from the dynamic section of the binary at `path`, in place: its entries in
// RUNPATH and RPATH, and the folder part of a needed library that was named by a path there or a relative
// one.
void search_path_forget(const char *path, const char *folder);

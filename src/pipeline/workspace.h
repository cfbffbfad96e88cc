// The scratch folder: the user's own, locked while in use, and kept after a failure so that a run can resume.
#pragma once

#include <glib.h>

struct workspace {
  char *root;
  char *tree; // the copy of the source that builds and commands run in
  GStringChunk *paths;
};

// With no `requested` folder, each pair of source and output folders has its own.
void workspace_open(struct workspace *workspace, const char *requested, const char *source, const char *out);
void workspace_close(struct workspace *workspace);

// A path below the root, which lives as long as the workspace.
const char *workspace_path(struct workspace *workspace, const char *format, ...) G_GNUC_PRINTF(2, 3);

// The one folder that other users can write to. It cannot be found by listing.
const char *workspace_counters(struct workspace *workspace);

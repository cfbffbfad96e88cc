// The copy of the user's source. A snapshot is taken once, so that edits during a run change nothing, and the
// tree that builds run in is made from it.
#pragma once

#include "base/json.h"
#include "pipeline/workspace.h"

#include <stdbool.h>
#include <sys/stat.h>

// The modification time, older than any source, that the products of earlier builds get in the copy.
enum { STALE_TIME = 1 };

struct scratch_copy {
  struct workspace *workspace;
  const char *source, *snapshot;
  GPtrArray *paths;      // relative
  json_t *digests;       // of each file, by path
  char *names_digest;    // changes when a file is added or removed
  char *contents_digest; // changes when any file does
  GHashTable *laid;      // by path: its struct stat in the tree, as it was when it was copied there
  bool sees_reads;       // the file system keeps access times
};

// Also brings the tree of an earlier run up to date with the files that have changed since.
// `excluded` are absolute paths.
void scratch_copy_open(struct scratch_copy *copy, struct workspace *workspace, const char *source,
                       const char *const *includes, const char *const *excluded);
void scratch_copy_close(struct scratch_copy *copy);

// Makes the tree as it is in the snapshot again.
void scratch_copy_reset(const struct scratch_copy *copy);

// Whether a file in the tree is still as it was copied.
bool scratch_copy_is_source(const struct scratch_copy *copy, const char *path, const struct stat *status);

// Whether all of them are.
bool scratch_copy_is_intact(const struct scratch_copy *copy);

// The source files that were read in the tree since the last reset or call, with their digests. A step
// depends on those alone, so that an edit to the training script does not repeat the builds.
json_t *scratch_copy_take_reads(const struct scratch_copy *copy);
bool scratch_copy_still_has(const struct scratch_copy *copy, json_t *reads);

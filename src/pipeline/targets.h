// The binaries that are optimized: those the user named, and the project's shared libraries that they need.
#pragma once

#include "pipeline/pipeline.h"
#include "pipeline/stand_in/link_record.h"

struct target {
  char *name;           // its file name in --out
  char *path;           // in the tree
  char *link_output;    // where the linker writes it
  char *link_directory; // where the linker runs
  GPtrArray *places;    // every copy that the build leaves in the tree
};

static inline struct target *target_at(const struct pipeline *pipeline, guint index) {
  return pipeline->targets->pdata[index];
}

// The path in the tree of a --binary argument. One that leads outside is an error.
char *binary_path_in_tree(const struct pipeline *pipeline, const char *argument);

// The resolved path of a program. In its place libtool leaves a script, which starts it from a folder beside
// it.
char *past_libtool(const char *path);

// Examines the tree after the baseline build. The result is for targets_load, in this run or a later one.
json_t *targets_discover(struct pipeline *pipeline);
void targets_load(struct pipeline *pipeline, const json_t *discovered);

// The link that made the file at `path`. Stops the program unless the stand-ins made it and all of its
// objects.
struct link_record *target_link(struct pipeline *pipeline, const char *path);

#define STAGES_FOLDER "stages"

// Where a stage, or INSTRUMENTED, keeps its version of a target.
const char *stage_folder(struct pipeline *pipeline, const char *stage);
const char *stage_binary(struct pipeline *pipeline, const char *stage, guint target);
void stage_keep(struct pipeline *pipeline, const char *stage, guint target, const char *file);
GPtrArray *stage_binaries(struct pipeline *pipeline, const char *stage);

// Puts one file for each target in all of that target's places.
void targets_place(struct pipeline *pipeline, const GPtrArray *files);

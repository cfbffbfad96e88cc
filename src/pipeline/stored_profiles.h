// The profiles/ folder, which `optimize` writes and `rebuild` reads.
#pragma once

#include "pipeline/optimize.h"
#include "pipeline/variant.h"

// Below the scratch folder. All of it is delivered.
#define PROFILES_FOLDER "profiles"

// Below that. The last four are in a folder for each binary.
#define MANIFEST "manifest.json"
#define SOURCES "sources.txt"
#define PGO_PROFILE "pgo.profdata"
#define CS_PROFILE "cspgo.profdata"
#define GCOV_PROFILE "gcda"
#define CC_PROFILE "cc_profile.txt"
#define LD_PROFILE "ld_profile.txt"
#define SHAPES "shapes.txt"
#define BOLT_PROFILE "bolt.fdata"

// The variables of the environment that builds take flags from.
#define BUILD_VARIABLES                                                                                      \
  "CC", "CXX", "CPPFLAGS", "CFLAGS", "CXXFLAGS", "LDFLAGS", "LDLIBS", "LIBS", "CPATH", "LIBRARY_PATH",       \
      "PKG_CONFIG_PATH"

struct stored_profiles {
  char *path;       // the folder; or one profile, as `profile merge` writes it
  json_t *manifest; // for one profile, a made-up one
  enum stage stage; // to make from them
  enum code_size code_size;
  bool is_bare, is_gcc, uses_context;
};

struct stored_profiles *stored_profiles_open(const char *path);
void stored_profiles_free(struct stored_profiles *stored);
typedef struct stored_profiles stored_profiles_t;
G_DEFINE_AUTOPTR_CLEANUP_FUNC(stored_profiles_t, stored_profiles_free)

// Makes `options` those that the profiles were made with, as far as it does not say otherwise.
void stored_profiles_fill_options(const struct stored_profiles *stored, struct optimize_options *options);

char *stored_profiles_digest(const struct stored_profiles *stored);

// The file or the folder with the counts for plain PGO.
char *stored_profiles_counts(const struct stored_profiles *stored);

// Makes `folder` a complete profiles/.
void stored_profiles_copy(const struct stored_profiles *stored, const char *folder);

struct pipeline;

// Writes the manifest and the list of sources.
void stored_profiles_describe(struct pipeline *pipeline, enum stage shipped, const char *folder);

// How the present build differs from the one that was trained: its `sources`, and its other `settings`.
json_t *stored_profiles_changes(struct pipeline *pipeline);

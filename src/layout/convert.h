// The converter from end to end: binaries and branch profiles in, Propeller's two profiles out.
#pragma once

#include "layout/write.h"

// One binary on its way.
struct converted {
  struct binary *binary;
  struct dialect dialect;
  struct address_map *map;
  struct paths *paths;
  GArray *prefetches;
  struct cfg *cfg;
  struct layout *layout;
};

struct conversion {
  const struct layout_options *options;
  struct converted *binaries;
  struct subject *subjects;
  size_t count;
  json_t *statistics;
};

// Reads and decides everything, and writes nothing. The options must outlive the result.
struct conversion *conversion_run(const struct layout_options *options);

void conversion_write(const struct conversion *conversion);

void conversion_free(struct conversion *conversion);
typedef struct conversion conversion_t;
G_DEFINE_AUTOPTR_CLEANUP_FUNC(conversion_t, conversion_free)

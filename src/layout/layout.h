// The layout of a binary: which blocks of each function are hot, in what order, and the order of the
// functions. All other blocks of a hot function are split off into its cold part.
#pragma once

#include "cfg/paths.h"
#include "layout/blocks.h"

// Blocks of one function that stay together, as a section.
struct cluster {
  struct function_layout *function;
  GArray *nodes; // uint32_t
  uint32_t part; // its place among the function's clusters
};

struct function_layout {
  struct graph *graph;
  char *module;        // NULL, or its source file, which tells it from other functions of its name
  bool is_ambiguous;   // the compiler will apply its layout to those others as well
  GPtrArray *clusters; // the first starts with the entry; none if the function is only named for a prefetch
  bool has_cold_part;
  double score_before, score_after;
  uint64_t repaired;
};

// Hot functions that get no layout.
struct left_out {
  uint32_t namesakes; // a hotter function has the name
  uint32_t unnamed, outside_text;
};

struct layout {
  const struct cfg *cfg;
  GArray *functions;   // struct function_layout, in the map's order
  GPtrArray *clusters; // of all functions, in their new order
  struct left_out left_out;
};

struct layout_request {
  const struct binary *binary;
  struct cfg *cfg;           // gets the repairs and the clones
  const struct paths *paths; // NULL: no cloning
  const struct layout_options *options;
  bool can_name_modules;
};

// Stops the program if no function is hot.
struct layout *layout_compute(const struct layout_request *request);

void layout_free(struct layout *layout);

static inline const struct function *layout_function(const struct layout *layout,
                                                     const struct function_layout *function) {
  return &layout->cfg->map->functions[function->graph->function];
}

// Takes over `nodes`. The function owns the cluster.
struct cluster *cluster_add(struct function_layout *function, GArray *nodes);

// Orders blocks so that hot jumps fall through or stay short.
#pragma once

#include "layout/chains.h"

struct tsp_parameters {
  int64_t fall_through_weight, forward_weight, backward_weight;
  int64_t forward_reach, backward_reach;             // bytes at which a jump's score has faded to nothing
  int64_t only_fall_through_bonus, only_taken_bonus; // for the one successor of a block that ever ran
  bool cuts_chains;
  int64_t cut_anywhere_limit; // a longer chain is cut only where a new fall-through results
};

extern const struct tsp_parameters TSP_DEFAULTS;

struct tsp_graph {
  struct chain_graph blocks;
  uint32_t first_call; // the edges from here on are calls, which never fall through
  uint32_t entry;      // the node that must be first, or NO_NODE
};

// Glues the two ends of each edge that is the only one out of its source and into its target.
void ext_tsp_glue(struct chain_node *nodes, const struct tsp_graph *graph);

// Both must outlive the scorer.
struct tsp_scorer *tsp_scorer_new(const struct tsp_graph *graph, const struct tsp_parameters *parameters);
void tsp_scorer_free(struct tsp_scorer *scorer);
typedef struct tsp_scorer tsp_scorer_t;
G_DEFINE_AUTOPTR_CLEANUP_FUNC(tsp_scorer_t, tsp_scorer_free)

// The score with each node at its offset, or with the nodes back to back in that order.
double tsp_score_offsets(const struct tsp_scorer *scorer, const int64_t *offsets);
double tsp_score_order(struct tsp_scorer *scorer, const uint32_t *order);

// See chains_order.
void ext_tsp_order(const struct tsp_scorer *scorer, uint32_t *order, bool *starts);

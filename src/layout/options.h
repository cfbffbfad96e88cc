// Everything that can be asked of a conversion. The names in the text form are those of Google's converter.
#pragma once

#include "input/input.h"
#include "layout/ext_tsp.h"

// For a choice whose default depends on other things.
enum choice { CHOICE_DEFAULT, CHOICE_NO, CHOICE_YES };

struct cloning_options {
  bool enabled, clones_indirect_branches;
  bool may_lack_paths; // as a binary does that ran too briefly for any burst
  int64_t hot_percentile, max_length;
  double min_flow_ratio, min_initial_gain, min_final_gain;
  double byte_penalty, cache_penalty;
};

struct layout_options {
  // An array of names, or of struct input. The lists of binaries and of outputs go together.
  GPtrArray *binaries, *cc_paths, *ld_paths;
  GArray *inputs;
  struct input_options input;

  struct tsp_parameters tsp;
  struct cloning_options cloning;
  bool repairs_flow, splits_functions, reorders_blocks, across_functions, text_only;
  enum choice call_chains; // the default is cache-directed sort, and CHOICE_NO keeps the functions' order
  int64_t max_cluster_bytes;
  char *prefetch_path;

  unsigned llvm_version; // 0: the one that built the binary
  enum choice format_v1, writes_modules, writes_counts;
  bool writes_hashes, verbose;
  char *dot_folder;
};

void layout_options_init(struct layout_options *options);
void layout_options_clear(struct layout_options *options);
typedef struct layout_options layout_options_t;
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(layout_options_t, layout_options_clear)

// Applies a PropellerOptions message in protobuf's text format. `origin` names it in errors.
void layout_options_parse(struct layout_options *options, const char *text, const char *origin);

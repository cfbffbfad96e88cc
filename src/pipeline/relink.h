// The stages after the optimized build run its links again, with other flags and no build system.
#pragma once

#include "elf/binary.h"
#include "pipeline/pipeline.h"

// The address map is not loaded and changes no code. Its entry counts are proof, and its block frequencies
// tell the recorder where counters cost least.
#define ANALYSIS_MAP_OPTION "-pgo-analysis-map=func-entry-count,bb-freq"

// The link of a target in the optimized build, with the flags that every later link of it gets.
struct link_record *relink_record(struct pipeline *pipeline, guint target);

// What every LTO link of a target gets.
GPtrArray *lto_link_flags(const struct pipeline *pipeline);

// Links one target into its place in `stage`. The linker's error output goes to `errors` if that is above 0.
void relink(struct pipeline *pipeline, const char *stage, guint target, const GPtrArray *flags, int errors);

// Stops the program unless the link wrote the address map that it was asked for.
void require_address_map(const struct pipeline *pipeline, const struct binary *binary);

// The cure for a link that did not do what its flags asked.
char *ignored_flag_cure(const struct pipeline *pipeline);

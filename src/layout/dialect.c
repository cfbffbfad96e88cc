// LLVM stops at a line that it does not know, and before 18 ignores a "v1" file without a word.
#include "base/error.h"
#include "base/progress.h"
#include "layout/write.h"

enum { FIRST_WITH_MODULES = 17, FIRST_WITH_V1 = 18, FIRST_WITH_COUNTS = 22, FIRST_WITH_PREFETCH_SITES = 23 };

struct consumer {
  unsigned version;
  bool v1;
};

static void require(struct consumer consumer, bool wanted, const char *option, unsigned first_version) {
  if (wanted && consumer.version < first_version)
    fatal("%s cannot be honoured: it needs LLVM %u, and the profile is for LLVM %u. Leave it out, or name "
          "the compiler that will read the profile with --llvm-version.",
          option, first_version, consumer.version);
  if (wanted && first_version >= FIRST_WITH_V1 && !consumer.v1)
    fatal_usage("%s cannot be honoured with cluster_out_version: VERSION_0. Leave one of them out.", option);
}

struct dialect dialect_choose(const struct binary *binary, const struct layout_options *options) {
  struct consumer consumer = {.version = options->llvm_version ? options->llvm_version
                                                               : binary_clang_version(binary)};
  // The oldest LLVM that reads a v1 profile is the safe guess for a binary that does not say what built it.
  consumer.version = consumer.version ? consumer.version : FIRST_WITH_V1;
  consumer.v1 = options->format_v1 != CHOICE_NO && consumer.version >= FIRST_WITH_V1;
  require(consumer, options->format_v1 == CHOICE_YES, "cluster_out_version: VERSION_1", FIRST_WITH_V1);
  require(consumer, options->writes_modules == CHOICE_YES, "output_module_name", FIRST_WITH_MODULES);
  require(consumer, options->cloning.enabled, "enable_cloning", FIRST_WITH_V1);
  require(consumer, options->writes_counts == CHOICE_YES, "write_cfg_profile", FIRST_WITH_COUNTS);
  require(consumer, options->writes_hashes, "write_bb_hash", FIRST_WITH_COUNTS);
  require(consumer, options->prefetch_path, "prefetch_directives_path", FIRST_WITH_COUNTS);
  if (options->prefetch_path && consumer.version < FIRST_WITH_PREFETCH_SITES)
    progress_note("LLVM %u only marks the targets of prefetches. The lines that insert them are written from "
                  "--llvm-version %d on",
                  consumer.version, FIRST_WITH_PREFETCH_SITES);
  return (struct dialect){.v1 = consumer.v1,
                          .modules = consumer.version >= FIRST_WITH_MODULES,
                          .counts = consumer.v1 && consumer.version >= FIRST_WITH_COUNTS &&
                                    options->writes_counts != CHOICE_NO,
                          .hashes = options->writes_hashes,
                          .prefetch_sites = consumer.version >= FIRST_WITH_PREFETCH_SITES,
                          .comments = options->verbose};
}

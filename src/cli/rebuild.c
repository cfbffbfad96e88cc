#include "cli/project_options.h"

#include <stdlib.h>

static const struct usage usage = {
    .summary = "Makes the optimized binary from the profiles that `optimize` stored, with no training.\n"
               "After a change to the source it keeps what still fits, and says how much that is.\n"
               "The compiler, the build command and the binaries default to those of that run.",
    .examples = "  turboprop rebuild --profiles profiles\n"
                "  turboprop rebuild --profiles profiles --min-fit 90 --check 'ctest --test-dir build'\n",
};

int command_rebuild(char **argv) {
  const struct optimize_options *options = project_options_parse(argv, &usage, TRUE, NULL);
  project_options_complete(argv[0]);
  optimize(options);
  return EXIT_SUCCESS;
}

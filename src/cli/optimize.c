#include "cli/project_options.h"

#include <stdlib.h>

static const struct usage usage = {
    .summary =
        "Builds the project in a scratch copy, trains it, and delivers its fastest binary.\n"
        "Commands are shell lines that run at the root of the copy, where FILE is that stage's binary.\n"
        "Options may also stand in SRC/turboprop.ini, as `train = ./app big.txt`.",
    .examples =
        "  turboprop optimize --binary build/app --train 'build/app train.txt' \\\n"
        "      --bench 'build/app other.txt' --check 'ctest --test-dir build'\n"
        "  turboprop optimize -C lua --build 'make linux' --binary src/lua --train 'src/lua train.lua'\n",
};

int command_optimize(char **argv) {
  const struct optimize_options *options = project_options_parse(argv, &usage, FALSE, NULL);
  project_options_complete(argv[0]);
  optimize(options);
  return EXIT_SUCCESS;
}

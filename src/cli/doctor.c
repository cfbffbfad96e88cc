#include "base/error.h"
#include "cli/cli.h"
#include "pipeline/toolchain.h"
#include "record/overlay.h"

#include <linux/perf_event.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/syscall.h>
#include <unistd.h>

static const struct usage usage = {
    .summary = "Shows what this machine can do. Exits with 1, and the command to install it, if `optimize` "
               "lacks a tool.",
    .examples = "  turboprop doctor\n  turboprop doctor --compiler clang-22\n",
};

static char *compiler;

static const GOptionEntry entries[] = {
    {"compiler", 0, 0, G_OPTION_ARG_FILENAME, &compiler,
     "The compiler to examine (default: the newest clang)", "CC"},
    {0},
};

static bool has_branch_records(void) {
  struct perf_event_attr event = {.type = PERF_TYPE_HARDWARE,
                                  .size = sizeof event,
                                  .config = PERF_COUNT_HW_CPU_CYCLES,
                                  .sample_period = G_MAXINT32,
                                  .sample_type = PERF_SAMPLE_BRANCH_STACK,
                                  .branch_sample_type = PERF_SAMPLE_BRANCH_USER | PERF_SAMPLE_BRANCH_ANY,
                                  .disabled = 1,
                                  .exclude_kernel = 1};
  long descriptor = syscall(SYS_perf_event_open, &event, 0, -1, -1, 0);
  return descriptor >= 0 && close((int)descriptor) == 0;
}

static void show(const char *subject, const char *finding) {
  printf("%-20s %s\n", subject, finding);
}

int command_doctor(char **argv) {
  g_auto(GStrv) operands = parse_options(argv, &usage, entries);
  if (*operands)
    fatal_usage("unexpected argument `%s`. See `turboprop doctor --help`.", *operands);
  struct toolchain toolchain;
  toolchain_find(&toolchain, compiler);
  show("compiler", toolchain.problem ? toolchain.problem : toolchain.compiler);
  if (!toolchain.problem)
    show("version", toolchain.description);
  for (enum tool tool = 0; tool < TOOLS && !toolchain.problem; tool++)
    if (tool_name(&toolchain, tool))
      show(tool_name(&toolchain, tool), toolchain.tools[tool] ? toolchain.tools[tool] : "missing");
  g_autofree char *bolt = newest_llvm_program("llvm-bolt");
  show("llvm-bolt", bolt ? bolt : "absent, and needed only for --bolt");
  show("branch hardware", has_branch_records() ? "present, for `record --hardware`"
                                               : "absent, and not needed: branches are counted in software");
  show("mount namespaces", overlay_is_possible() ? "allowed, as `record` needs"
                                                 : "refused: `record` cannot run here, but `optimize` can");

  g_autofree char *install = toolchain_install_command(&toolchain);
  if (install)
    printf("\nTo install what is missing: %s\n", install);
  else
    puts("\n`turboprop optimize` has all it needs.");
  toolchain_clear(&toolchain);
  return install ? EXIT_FAILURE : EXIT_SUCCESS;
}

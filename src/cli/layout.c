#include "layout/layout.h"
#include "base/error.h"
#include "base/progress.h"
#include "cli/cli.h"
#include "input/input.h"

#include <stdlib.h>

// The oldest LLVM that reads a v1 profile is the safe guess for a binary that does not say what built it.
enum { UNKNOWN_LLVM = 18 };

static const struct usage usage = {
    .summary =
        "Writes Propeller's two profiles: the order of the blocks, for the compiler, and of the functions,\n"
        "for the linker. A profile is a `turboprop record` file or `perf script` text; - is standard input.",
    .examples =
        "  turboprop layout --binary app --profile app.recording --cc_profile cc.txt --ld_profile ld.txt\n"
        "  perf script -F pid,brstack --show-mmap-events --show-task-events |\n"
        "      turboprop layout --binary app --profile - --cc_profile cc.txt --ld_profile ld.txt\n"
        "  clang -O2 -ffunction-sections -fbasic-block-sections=list=cc.txt -fuse-ld=lld \\\n"
        "      -Wl,--symbol-ordering-file=ld.txt,--no-warn-symbol-ordering app.c -o app\n",
};

static char *binary_path, **profile_lists, *cc_path, *ld_path;
static int llvm_version;

static const GOptionEntry entries[] = {
    {"binary", 0, 0, G_OPTION_ARG_FILENAME, &binary_path,
     "The binary that was profiled, with its address map", "FILE"},
    {"profile", 0, 0, G_OPTION_ARG_FILENAME_ARRAY, &profile_lists, "Its branch profiles", "FILE[,FILE...]"},
    {"cc_profile", 0, 0, G_OPTION_ARG_FILENAME, &cc_path, "Gets the block order", "FILE"},
    {"ld_profile", 0, 0, G_OPTION_ARG_FILENAME, &ld_path, "Gets the symbol order", "FILE"},
    {"llvm-version", 0, 0, G_OPTION_ARG_INT, &llvm_version,
     "The LLVM that will read them (default: the binary's)", "N"},
    {0},
};

static void require_outputs(char *const *profiles) {
  require_writable(cc_path);
  require_writable(ld_path);
  require_distinct(cc_path, (char *[]){binary_path, ld_path, NULL});
  require_distinct(ld_path, (char *[]){binary_path, NULL});
  require_distinct(cc_path, profiles);
  require_distinct(ld_path, profiles);
}

int command_layout(char **argv) {
  g_auto(GStrv) operands = parse_options(argv, &usage, entries);
  if (*operands)
    fatal_usage("unexpected argument `%s`. Separate several profiles with commas.", *operands);
  require_option(binary_path, argv[0], "--binary");
  require_option(profile_lists, argv[0], "--profile");
  require_option(cc_path, argv[0], "--cc_profile");
  require_option(ld_path, argv[0], "--ld_profile");
  if (llvm_version < 0)
    fatal_usage("--llvm-version takes a major version, such as 22.");
  g_autofree char *joined = g_strjoinv(",", profile_lists);
  g_auto(GStrv) profiles = g_strsplit(joined, ",", -1);
  require_outputs(profiles);

  g_autoptr(binary_t) binary = binary_open(binary_path);
  g_autoptr(address_map_t) map = address_map_read(binary);
  g_auto(branches_t) branches = {0};
  for (char **profile = profiles; *profile; profile++)
    input_read(*profile, binary, &branches);
  g_autoptr(cfg_t) cfg = cfg_build(map, &branches);
  g_autoptr(layout_t) layout = layout_compute(cfg);
  unsigned version = llvm_version ? (unsigned)llvm_version : binary_clang_version(binary);
  layout_write(layout, version ? version : UNKNOWN_LLVM, cc_path, ld_path);

  uint32_t blocks = 0;
  for (uint32_t i = 0; i < layout->function_count; i++)
    blocks += layout->functions[i].block_count;
  progress_note("laid out %u hot blocks in %u of %u functions", blocks, layout->function_count,
                map->function_count);
  if (layout->namesakes)
    progress_note("%u more share a name with a hotter function and get its layout; "
                  "-funique-internal-linkage-names tells them apart",
                  layout->namesakes);
  return EXIT_SUCCESS;
}

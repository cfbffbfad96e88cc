#include "base/arrays.h"
#include "base/error.h"
#include "base/files.h"
#include "base/strings.h"
#include "cli/cli.h"
#include "input/input.h"
#include "pgo/gcov.h"
#include "pipeline/stored_profiles.h"
#include "pipeline/toolchain.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

static const struct usage usage = {
    .operands = "[WEIGHT,]PATH...",
    .summary =
        "Adds up profiles, each multiplied by its weight. A PATH is a raw, indexed or text profile of "
        "clang,\n"
        "a folder of those or of GCC's .gcda files, or a profiles folder of `optimize`. Damaged files are\n"
        "left out and named. Kinds that do not mix, and a result with no counts, are errors.",
    .examples = "  turboprop profile merge -o app.profdata counts/\n"
                "  turboprop profile merge -o app.profdata 3,weekday/profiles 1,weekend/profiles\n",
};

static char *output, *compiler;

static const GOptionEntry entries[] = {
    {"output", 'o', 0, G_OPTION_ARG_FILENAME, &output, "Gets the profile; for GCC, a new folder", "FILE"},
    {"compiler", 0, 0, G_OPTION_ARG_FILENAME, &compiler,
     "The compiler that will use it (default: the newest clang)", "CC"},
    {0},
};

enum { MAX_WEIGHT_SCALE = 1000 };

// Counts are whole, so weights such as 0.25 are all scaled up.
static double weight_scale(const GArray *named) {
  double scale = 1;
  array_for (const struct input, input, named)
    while (scale < (double)MAX_WEIGHT_SCALE &&
           fabs(input->weight * scale - round(input->weight * scale)) > 1e-9)
      scale *= 10;
  return scale;
}

static void add_path(GArray *inputs, const char *path, uint64_t weight) {
  if (!path_exists(path))
    fatal("there is no %s. Name profiles, or folders of them.", path);
  g_autofree char *manifest = path_join(path, MANIFEST);
  g_autoptr(stored_profiles_t) stored = path_exists(manifest) ? stored_profiles_open(path) : NULL;
  g_autofree char *counts = stored ? stored_profiles_counts(stored) : g_strdup(path);
  if (!g_file_test(counts, G_FILE_TEST_IS_DIR) || gcov_is_folder(counts)) {
    weighted_paths_add(inputs, counts, weight);
    return;
  }
  guint before = inputs->len;
  g_autofree char *own = path_resolve(output);
  g_autoptr(GPtrArray) files = folder_files(path);
  for (const char *const *name = strings_vector(files); *name; name++) {
    g_autofree char *file = path_join(path, *name), *resolved = path_resolve(file);
    // The result of an earlier merge would count twice.
    if (!g_str_equal(resolved, own) &&
        (profile_is_named_like_one(file) || profile_kind_of(file) != PROFILE_NONE))
      weighted_paths_add(inputs, file, weight);
  }
  if (inputs->len == before)
    fatal("%s holds no profile. Run the instrumented program first; it writes when it ends.", path);
}

static GArray *read_operands(char **operands) {
  g_autoptr(GArray) named = inputs_new();
  for (; *operands; operands++)
    if (path_exists(*operands) || !inputs_add_weighted(named, *operands))
      inputs_add(named, *operands, 1);
  double scale = weight_scale(named);
  GArray *inputs = weighted_paths_new();
  array_for (const struct input, input, named)
    add_path(inputs, input->path, (uint64_t)fmax(1, round(input->weight * scale)));
  return inputs;
}

static void merge_for_gcc(const char *merger, const GArray *inputs) {
  if (path_exists(output))
    fatal("%s exists, and GCC's counts are merged into a new folder. Remove it, or choose another name.",
          output);
  g_autofree char *target = g_canonicalize_filename(output, NULL);
  g_autofree char *partial = g_strdup_printf("%s.%d.partial", target, getpid());
  gcov_merge(merger, inputs, partial);
  path_rename(partial, target);
}

int command_profile_merge(char **argv) {
  g_auto(GStrv) operands = parse_options(argv, &usage, entries);
  require_option(output, argv[0], "-o");
  require_option(*operands, argv[0], "a profile to merge");
  require_writable(output);
  g_autoptr(GArray) inputs = read_operands(operands);
  guint folders = 0;
  array_for (const struct weighted_path, input, inputs)
    folders += g_file_test(input->path, G_FILE_TEST_IS_DIR) ? 1 : 0;
  g_auto(toolchain_t) toolchain;
  toolchain_find(&toolchain, !compiler && folders ? "gcc" : compiler);
  toolchain_require(&toolchain);
  if (folders != (toolchain.is_gcc ? inputs->len : 0))
    fatal("the profiles of clang and of GCC do not mix. Merge one kind, with its compiler in --compiler.");

  unsigned damaged = 0;
  if (toolchain.is_gcc)
    merge_for_gcc(toolchain.tools[TOOL_MERGER], inputs);
  else
    damaged = profiles_merge(toolchain.tools[TOOL_MERGER], inputs, output);
  printf("Merged %u profile(s) into %s; %u damaged one(s) were left out.\n", inputs->len - damaged, output,
         damaged);
  return EXIT_SUCCESS;
}

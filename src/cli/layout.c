#include "base/arrays.h"
#include "base/error.h"
#include "base/files.h"
#include "base/json.h"
#include "base/memory.h"
#include "base/parallel.h"
#include "base/progress.h"
#include "base/strings.h"
#include "cli/cli.h"
#include "cli/peer_flags.h"
#include "layout/convert.h"
#include "layout/statistics.h"

#include <stdio.h>
#include <stdlib.h>

static const struct usage usage = {
    .summary =
        "Writes Propeller's two profiles: the order of the blocks, for the compiler, and of the functions,\n"
        "for the linker. A profile is perf.data or `perf script` text (LBR or Arm SPE), a `turboprop "
        "record`\n"
        "file, BOLT's pre-aggregated text, a frequencies protobuf, or text that starts with the line\n"
        "`turboprop-branches 1` and has a line `FROM TO` for each taken branch. - is standard input.\n"
        "The flags of generate_propeller_profiles and create_llvm_prof work too.",
    .examples =
        "  turboprop layout --binary app --profile perf.data --cc_profile cc.txt --ld_profile ld.txt\n"
        "  perf record -b -o - ./app | turboprop layout --binary app --profile - --clone-paths \\\n"
        "      --cc_profile cc.txt --ld_profile ld.txt\n"
        "  clang -O2 -ffunction-sections -fbasic-block-sections=list=cc.txt -fuse-ld=lld \\\n"
        "      -Wl,--symbol-ordering-file=ld.txt,--no-warn-symbol-ordering app.c -o app\n",
};

static char **binaries, **profile_lists, **weighted_profiles, **cc_paths, **ld_paths, **option_texts;
static char *recorded_name, *function_order, *prefetch_path, *dot_folder, *json_path;
static int llvm_version, threads;
static gboolean keeps_repeats, repairs_flow, clones_paths, across_functions, prints_statistics;

static const GOptionEntry entries[] = {
    {"binary", 0, 0, G_OPTION_ARG_FILENAME_ARRAY, &binaries,
     "The binary that was profiled, with its address map. Repeat it and the two outputs for more", "FILE"},
    {"profile", 0, 0, G_OPTION_ARG_FILENAME_ARRAY, &profile_lists, "Its branch profiles; @FILE lists some",
     "FILE[,FILE...]"},
    {"weighted-profile", 0, 0, G_OPTION_ARG_FILENAME_ARRAY, &weighted_profiles,
     "A profile whose counts are multiplied", "WEIGHT,FILE"},
    {"cc_profile", 0, 0, G_OPTION_ARG_FILENAME_ARRAY, &cc_paths, "Gets the block order", "FILE"},
    {"ld_profile", 0, 0, G_OPTION_ARG_FILENAME_ARRAY, &ld_paths, "Gets the symbol order", "FILE"},
    {"llvm-version", 0, 0, G_OPTION_ARG_INT, &llvm_version,
     "The LLVM that will read them (default: the binary's)", "N"},
    {"profiled_binary_name", 0, 0, G_OPTION_ARG_FILENAME, &recorded_name,
     "The binary's name when perf recorded it", "NAME"},
    {"keep-repeats", 0, 0, G_OPTION_ARG_NONE, &keeps_repeats,
     "Count a top entry that the processor stored twice", NULL},
    {"function-order", 0, 0, G_OPTION_ARG_STRING, &function_order, "cdsort (the default), c3 or original",
     "NAME"},
    {"repair-flow", 0, 0, G_OPTION_ARG_NONE, &repairs_flow, "Make sampled counts add up", NULL},
    {"clone-paths", 0, 0, G_OPTION_ARG_NONE, &clones_paths, "Copy hot paths, so that more jumps fall through",
     NULL},
    {"inter-procedural", 0, 0, G_OPTION_ARG_NONE, &across_functions, "Lay out blocks across functions", NULL},
    {"prefetch", 0, 0, G_OPTION_ARG_FILENAME, &prefetch_path, "Code prefetches, as lines of SITE,TARGET",
     "FILE"},
    {"propeller_options", 0, 0, G_OPTION_ARG_FILENAME_ARRAY, &option_texts, "A PropellerOptions message",
     "TEXT"},
    {"stats", 0, 0, G_OPTION_ARG_NONE, &prints_statistics, "Print statistics", NULL},
    {"json", 0, 0, G_OPTION_ARG_FILENAME, &json_path, "Gets the statistics as JSON", "FILE"},
    {"dot", 0, 0, G_OPTION_ARG_FILENAME, &dot_folder, "Gets each hot function's graph, for Graphviz", "DIR"},
    {"threads", 0, 0, G_OPTION_ARG_INT, &threads, "Default: one for each processor, up to 8", "N"},
    {0},
};

static void override_list(GPtrArray *list, char **values) {
  if (!values)
    return;
  g_ptr_array_set_size(list, 0);
  strings_add_all(list, (const char *const *)values);
}

static void override_text(char **text, const char *value) {
  if (!value)
    return;
  g_free(*text);
  *text = *value ? g_strdup(value) : NULL;
}

// create_llvm_prof separates with semicolons. A file whose name has either mark is taken whole.
static void add_inputs(GArray *inputs) {
  if (profile_lists || weighted_profiles)
    g_array_set_size(inputs, 0);
  for (char **list = profile_lists; list && *list; list++) {
    g_auto(GStrv) names = g_strsplit_set(*list, path_exists(*list) ? "" : ",;", -1);
    for (char **name = names; *name; name++)
      if (**name)
        inputs_add(inputs, *name, 1);
  }
  for (char **text = weighted_profiles; text && *text; text++)
    if (!inputs_add_weighted(inputs, *text))
      fatal_usage("--weighted-profile takes WEIGHT,FILE, with a weight from 1e-9 to 1e9; `%s` is not that.",
                  *text);
}

static enum choice call_chains_of(const char *name) {
  if (!g_strv_contains(STRINGS("cdsort", "c3", "original"), name))
    fatal_usage("--function-order takes cdsort, c3 or original.");
  return g_str_equal(name, "c3") ? CHOICE_YES : g_str_equal(name, "original") ? CHOICE_NO : CHOICE_DEFAULT;
}

static void apply_flags(struct layout_options *options) {
  for (char **text = option_texts; text && *text; text++)
    layout_options_parse(options, *text, "--propeller_options");
  override_list(options->binaries, binaries);
  override_list(options->cc_paths, cc_paths);
  override_list(options->ld_paths, ld_paths);
  add_inputs(options->inputs);
  override_text(&options->input.recorded_name, recorded_name);
  override_text(&options->prefetch_path, prefetch_path);
  override_text(&options->dot_folder, dot_folder);
  if (function_order)
    options->call_chains = call_chains_of(function_order);
  options->input.keeps_repeats = keeps_repeats;
  options->repairs_flow = repairs_flow;
  options->cloning.enabled |= clones_paths != 0;
  options->across_functions |= across_functions != 0;
  if (llvm_version < 0)
    fatal_usage("--llvm-version takes a major version, such as 22.");
  options->llvm_version = (unsigned)llvm_version;
  if (threads < 0 || threads > MAX_THREADS)
    fatal_usage("--threads takes a number from 1 to %d.", MAX_THREADS);
  parallel_set_threads((unsigned)threads);
}

static void require_consistent(const struct layout_options *options) {
  require_option(options->binaries->len ? options : NULL, "layout", "--binary");
  require_option(options->inputs->len ? options : NULL, "layout", "--profile");
  require_option(options->cc_paths->len ? options : NULL, "layout", "--cc_profile");
  require_option(options->ld_paths->len ? options : NULL, "layout", "--ld_profile");
  guint count = options->binaries->len;
  if (options->cc_paths->len != count || options->ld_paths->len != count)
    fatal_usage("each --binary needs its own --cc_profile and --ld_profile, in the same order.");
  if (count > 1 && (options->input.recorded_name || options->input.recorded_id || options->prefetch_path))
    fatal_usage("a recorded name or ID, and prefetches, are of one binary. Convert one at a time.");
  if (!options->reorders_blocks && (options->across_functions || options->cloning.enabled))
    fatal_usage("cloning and inter-procedural layout cannot be honoured with reorder_hot_blocks: false. "
                "Leave one out.");
}

static void require_outputs(const struct layout_options *options) {
  g_autoptr(GPtrArray) outputs = strings_from(strings_vector(options->cc_paths));
  strings_add_all(outputs, strings_vector(options->ld_paths));
  strings_add(outputs, json_path);
  g_autoptr(GPtrArray) needed = strings_from(strings_vector(options->binaries));
  strings_add(needed, options->prefetch_path);
  array_for (const struct input, input, options->inputs)
    strings_add(needed, input->path);
  for (char **list = profile_lists; list && *list; list++)
    if (**list == '@')
      strings_add(needed, *list + 1);
  for (guint i = 0; i < outputs->len; i++) {
    require_writable(outputs->pdata[i]);
    require_distinct(outputs->pdata[i], (char **)needed->pdata);
    strings_add(needed, outputs->pdata[i]);
  }
}

static void summarize(const json_t *binary) {
  progress_note("%s: laid out %.0f hot blocks in %.0f of %.0f functions", json_string_at(binary, "file"),
                json_number_at(binary, "hot_blocks"), json_number_at(binary, "hot_functions"),
                json_number_at(binary, "functions"));
  if (json_number_at(binary, "namesakes_left_out") > 0)
    progress_note("%.0f more share a name with a hotter function and get its layout; "
                  "-funique-internal-linkage-names or -g tells them apart",
                  json_number_at(binary, "namesakes_left_out"));
}

int command_layout(char **argv) {
  g_auto(GStrv) arguments = translate_peer_flags(argv, entries);
  g_auto(GStrv) operands = parse_options(arguments, &usage, entries);
  if (*operands)
    fatal_usage("unexpected argument `%s`. Separate several profiles with commas.", *operands);
  memory_hold_on();
  g_auto(layout_options_t) options;
  layout_options_init(&options);
  apply_flags(&options);
  require_consistent(&options);
  require_outputs(&options);

  // Freeing it piece by piece would only delay the exit.
  static struct conversion *volatile conversion;
  conversion = conversion_run(&options);
  conversion_write(conversion);
  if (json_path)
    json_write(json_path, conversion->statistics);
  for (size_t i = 0; i < conversion->count; i++)
    summarize(json_array_get(json_object_get(conversion->statistics, "binaries"), i));
  g_autofree char *text = prints_statistics ? statistics_text(conversion->statistics) : NULL;
  if (text)
    fputs(text, stdout);
  return EXIT_SUCCESS;
}

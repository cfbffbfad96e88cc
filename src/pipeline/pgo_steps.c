// PGO with ThinLTO, and context-sensitive PGO on top of it.
#include "base/error.h"
#include "base/files.h"
#include "base/process.h"
#include "base/strings.h"
#include "elf/address_map.h"
#include "pgo/reach.h"
#include "pipeline/build.h"
#include "pipeline/relink.h"
#include "pipeline/steps.h"
#include "pipeline/targets.h"
#include "pipeline/training.h"

#define PGO_TEXT "pgo.proftext"
#define CS_TEXT "cs.proftext"
#define PGO_PROFILE PROFILES_FOLDER "/pgo.profdata"
#define CS_PROFILE PROFILES_FOLDER "/cspgo.profdata"

// Room for the targets of indirect calls. The default of one a site runs out in programs that make many.
#define VALUE_COUNTERS "-vp-counters-per-site=4"

// The same sources and flags match in full. The slack is for generated code that differs between builds.
static const double MIN_REACH = 0.98;

static const char *in_work(struct pipeline *pipeline, const char *name) {
  return workspace_path(&pipeline->workspace, "%s", name);
}

// Takes each target as the linker wrote it.
static void keep_link_outputs(struct pipeline *pipeline, const char *stage) {
  for (guint i = 0; i < pipeline->targets->len; i++) {
    const struct target *target = target_at(pipeline, i);
    g_autoptr(link_record_t) link = target_link(pipeline, target->path);
    g_autofree char *output = path_join(link->folder, LINK_OUTPUT);
    if (!path_exists(output))
      fatal("%s is linked under another name in each build, so turboprop cannot tell that link from "
            "others.\nHave "
            "the build link it under a fixed name.",
            target->name);
    stage_keep(pipeline, stage, i, output);
  }
}

static void require_counters(struct pipeline *pipeline, const char *stage, const char *flag) {
  for (guint i = 0; i < pipeline->targets->len; i++) {
    g_autoptr(binary_t) binary = binary_open(stage_binary(pipeline, stage, i));
    if (!binary_is_instrumented(binary))
      fatal("%s has no counters, although it was built with %s.\n%s", target_at(pipeline, i)->name, flag,
            ignored_flag_cure(pipeline));
  }
}

// Other programs that share objects with a target get the profile runtime too, but never save a count.
static json_t *run_instrumented(struct pipeline *pipeline) {
  g_autoptr(GPtrArray) target_flags = training_link_flags(pipeline);
  build_run(pipeline, BUILD_INSTRUMENTED, STRINGS("-fprofile-generate", "-mllvm", VALUE_COUNTERS),
            STRINGS(pipeline->toolchain.tools[TOOL_PROFILE_RUNTIME]), strings_vector(target_flags));
  keep_link_outputs(pipeline, INSTRUMENTED);
  require_counters(pipeline, INSTRUMENTED, "-fprofile-generate");
  return NULL;
}

static json_t *run_training(struct pipeline *pipeline) {
  json_t *result = train(pipeline, INSTRUMENTED, in_work(pipeline, PGO_TEXT));
  folder_reset(in_work(pipeline, PROFILES_FOLDER));
  merge_profiles(pipeline, STRINGS("-o", in_work(pipeline, PGO_PROFILE), in_work(pipeline, PGO_TEXT)));
  return result;
}

static bool is_enough(const struct reach *reach) {
  return reach->functions && reach->reached_functions >= MIN_REACH * reach->functions &&
         reach->reached_counts >= MIN_REACH * reach->counts;
}

static char *describe_reach(const struct reach *reach) {
  return g_strdup_printf("reached %u of the %u functions that ran and %.1f%% of their counts",
                         reach->reached_functions, reach->functions,
                         reach->counts > 0 ? 100 * reach->reached_counts / reach->counts : 0);
}

// Adds the linked binaries' own evidence, and makes the step's result.
static json_t *prove_linked(struct pipeline *pipeline, enum stage stage, const struct reach *reach) {
  unsigned mapped = 0, counted = 0;
  for (guint i = 0; i < pipeline->targets->len; i++) {
    g_autoptr(binary_t) binary = binary_open(stage_binary(pipeline, stage_name(stage), i));
    if (binary_is_instrumented(binary))
      fatal("the %s build of %s is still instrumented. Take profile flags out of the project's own build.",
            stage_name(stage), target_at(pipeline, i)->name);
    require_address_map(pipeline, binary);
    g_autoptr(address_map_t) map = address_map_read(binary);
    mapped += map->function_count;
    for (uint32_t k = 0; k < map->function_count; k++)
      counted += map->functions[k].entry_count > 0;
  }
  if (!counted)
    fatal("no function in the linked %s binary has a count, although the profile was accepted.\n%s",
          stage_name(stage), ignored_flag_cure(pipeline));
  g_autofree char *reached = describe_reach(reach);
  g_autofree char *proof = g_strdup_printf(
      "the profile %s; the address map has %u functions, %u of them with counts", reached, mapped, counted);
  return json_pack("{s:s,s:{s:i,s:i,s:f,s:f,s:i,s:i}}", "proof", proof, "evidence", "functions_trained",
                   reach->functions, "functions_reached", reach->reached_functions, "function_share",
                   (double)reach->reached_functions / reach->functions, "count_share",
                   reach->reached_counts / reach->counts, "functions_mapped", mapped, "functions_with_counts",
                   counted);
}

static char *accepted_functions(struct pipeline *pipeline) {
  GString *accepted = g_string_new(NULL);
  g_autoptr(GHashTable) units = string_set_new();
  g_autoptr(GPtrArray) files = folder_list(in_work(pipeline, ACCEPTED_FOLDER));
  for (const char *const *file = strings_vector(files); *file; file++) {
    g_autofree char *text = file_read(*file, NULL);
    g_string_append(accepted, text);
    g_hash_table_add(units, g_strndup(path_name(*file), strcspn(path_name(*file), "-")));
  }
  g_autoptr(GPtrArray) wanted = folder_list(in_work(pipeline, WANTED_FOLDER));
  if (g_hash_table_size(units) < wanted->len)
    fatal("%u of the baseline's compiles did not happen in the optimized build, so their code got no "
          "profile.\nMake "
          "the build compile the same files, under the same names, each time.",
          wanted->len - g_hash_table_size(units));
  return g_string_free(accepted, FALSE);
}

static const char *cause_of_misses(const struct reach *reach) {
  if (reach->only_static_missed && reach->reached_functions)
    return "Only static functions were missed, so they were renamed between the builds, by a flag such as "
           "-funique-internal-linkage-names or by another path to their source.";
  if (reach->reached_counts < reach->counts / 2)
    return "The compiler was given a profile of another program, or compiled other code than was trained.";
  return "The code or its flags differ between the instrumented and the optimized build.";
}

// The context-sensitive flag does nothing at a link unless the compile had it too.
static json_t *run_pgo(struct pipeline *pipeline) {
  g_autofree char *use = g_strconcat("-fprofile-use=", in_work(pipeline, PGO_PROFILE), NULL);
  g_autoptr(GPtrArray) link_flags = lto_link_flags(pipeline);
  // Mismatches are judged below, on what is linked; the project's -Werror must not judge them first.
  build_run(
      pipeline, BUILD_OPTIMIZED,
      STRINGS(use, "-flto=thin", "-fcs-profile-generate", "-Wno-backend-plugin", "-mllvm", REACH_OPTION),
      NULL, strings_vector(link_flags));
  keep_link_outputs(pipeline, stage_name(STAGE_PGO));

  g_autofree char *profile = file_read(in_work(pipeline, PGO_TEXT), NULL),
                  *accepted = accepted_functions(pipeline);
  struct reach reach = reach_of_compiles(profile, accepted);
  g_autofree char *hottest_miss = reach.hottest_miss;
  if (!reach.functions)
    fatal("the training started the binary but ran none of its compiled code. Train it on real work.");
  if (!is_enough(&reach))
    fatal("the profile %s, and missed %s among others.\n%s Make every build use the same sources and flags.",
          describe_reach(&reach), hottest_miss, cause_of_misses(&reach));
  return prove_linked(pipeline, STAGE_PGO, &reach);
}

static json_t *run_cs_instrumented(struct pipeline *pipeline) {
  g_autoptr(GPtrArray) flags = training_link_flags(pipeline);
  strings_add(flags, "--lto-cs-profile-generate", "-mllvm", VALUE_COUNTERS);
  for (guint i = 0; i < pipeline->targets->len; i++)
    relink(pipeline, CS_INSTRUMENTED, i, flags, 0);
  require_counters(pipeline, CS_INSTRUMENTED, "--lto-cs-profile-generate");
  return NULL;
}

static json_t *run_cs_training(struct pipeline *pipeline) {
  json_t *result = train(pipeline, CS_INSTRUMENTED, in_work(pipeline, CS_TEXT));
  merge_profiles(pipeline, STRINGS("-o", in_work(pipeline, CS_PROFILE), in_work(pipeline, PGO_PROFILE),
                                   in_work(pipeline, CS_TEXT)));
  return result;
}

GPtrArray *cs_profile_flags(struct pipeline *pipeline) {
  GPtrArray *flags = strings_of("--no-lto-pgo-warn-mismatch");
  strings_addf(flags, "--lto-cs-profile-file=%s", in_work(pipeline, CS_PROFILE));
  return flags;
}

static json_t *run_cspgo(struct pipeline *pipeline) {
  g_autoptr(GPtrArray) flags = cs_profile_flags(pipeline);
  strings_add(flags, "-mllvm", REACH_OPTION);
  int errors = capture_open();
  for (guint i = 0; i < pipeline->targets->len; i++)
    relink(pipeline, stage_name(STAGE_CSPGO), i, flags, errors);

  g_autofree char *profile = file_read(in_work(pipeline, CS_TEXT), NULL), *output = capture_finish(errors);
  struct reach reach = reach_of_links(profile, output);
  g_free(reach.hottest_miss);
  if (!is_enough(&reach))
    fatal("the context-sensitive profile %s, although the link was given it with --lto-cs-profile-file.\n%s",
          describe_reach(&reach), ignored_flag_cure(pipeline));
  return prove_linked(pipeline, STAGE_CSPGO, &reach);
}

const struct step instrumented_step = {"instrumented", "instrumented build", run_instrumented};
const struct step training_step = {"training", "training", run_training};
const struct step pgo_step = {"pgo", "PGO + ThinLTO build", run_pgo};
const struct step cs_instrumented_step = {"cs-instrumented", "link with context-sensitive counters",
                                          run_cs_instrumented};
const struct step cs_training_step = {"cs-training", "context-sensitive training", run_cs_training};
const struct step cspgo_step = {"cspgo", "link with context-sensitive PGO", run_cspgo};

// PGO with LTO, and context-sensitive PGO on top of it.
#include "base/arrays.h"
#include "base/error.h"
#include "base/files.h"
#include "base/strings.h"
#include "elf/address_map.h"
#include "pgo/frontend.h"
#include "pgo/gcov.h"
#include "pgo/promoted.h"
#include "pgo/reach.h"
#include "pipeline/build.h"
#include "pipeline/modules.h"
#include "pipeline/relink.h"
#include "pipeline/steps.h"
#include "pipeline/stored_profiles.h"
#include "pipeline/targets.h"

#define RENAMED_CS_PROFILE "renamed-cspgo.profdata"

// Adds the linked binaries' own evidence, and makes the step's result.
static json_t *prove_linked(struct pipeline *pipeline, enum stage stage, const struct reach *reach) {
  unsigned mapped = 0, counted = 0;
  for (guint i = 0; i < pipeline->targets->len; i++) {
    g_autoptr(binary_t) binary = binary_open(stage_binary(pipeline, stage_name(stage), i));
    if (binary_is_instrumented(binary))
      fatal("the %s build of %s is still instrumented. Take profile flags out of the project's own build.",
            stage_name(stage), target_at(pipeline, i)->name);
    if (pipeline->toolchain.is_gcc)
      continue;
    require_address_map(pipeline, binary);
    g_autoptr(address_map_t) map = address_map_read(binary);
    mapped += map->function_count;
    for (uint32_t k = 0; k < map->function_count; k++)
      counted += map->functions[k].entry_count > 0;
  }
  if (mapped && !counted && reach_is_enough(reach))
    fatal("no function in the linked %s binary has a count, although the profile was accepted.\n%s",
          stage_name(stage), ignored_flag_cure(pipeline));
  g_autofree char *reached = reach_describe(reach);
  g_autoptr(GString) proof = g_string_new("the profile ");
  g_string_append(proof, reached);
  json_t *evidence = reach_json(reach, tool_path(pipeline, TOOL_DEMANGLER));
  if (mapped) {
    g_string_append_printf(proof, "; the address map has %u functions, %u of them with counts", mapped,
                           counted);
    json_object_update_new(
        evidence, json_pack("{s:i,s:i}", "functions_mapped", mapped, "functions_with_counts", counted));
  }
  return json_pack("{s:s,s:o}", "proof", proof->str, "evidence", evidence);
}

char *accepted_functions(struct pipeline *pipeline) {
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
          "profile.\nMake the build compile the same files, under the same names, each time.",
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

// Mismatches are judged on what is linked; the project's -Werror must not judge them first.
static GPtrArray *gcc_use_flags(struct pipeline *pipeline) {
  GPtrArray *flags =
      strings_of(pipeline->options->lto == LTO_NONE ? "-fno-lto" : "-flto=auto", "-fprofile-correction",
                 "-Wno-missing-profile", "-Wno-coverage-mismatch", "-Wno-coverage-invalid-line-number");
  strings_addf(flags, "-fprofile-use=%s", in_variant(pipeline, PROFILES_FOLDER "/" GCOV_PROFILE));
  strings_addf(flags, "-fprofile-prefix-path=%s", pipeline->workspace.tree);
  return flags;
}

// The context-sensitive flag does nothing at a link unless the compile had it too.
static GPtrArray *clang_use_flags(struct pipeline *pipeline) {
  GPtrArray *flags = strings_of("-Wno-backend-plugin");
  strings_add_all(flags, profile_is_portable(pipeline) ? STRINGS(FRONTEND_USE_FLAGS)
                                                       : STRINGS("-mllvm", REACH_OPTION));
  strings_addf(flags, "-fprofile-use=%s", in_variant(pipeline, PROFILES_FOLDER "/" PGO_PROFILE));
  if (pipeline->options->lto == LTO_NONE) {
    strings_add(flags, "-fno-lto", "-ffunction-sections", "-fbasic-block-address-map", "-mllvm",
                ANALYSIS_MAP_OPTION);
  } else {
    strings_add(flags, "-fcs-profile-generate");
    strings_addf(flags, "-flto=%s", lto_name(pipeline->options->lto));
  }
  return flags;
}

void pgo_build(struct pipeline *pipeline, const char *const *compile_flags, const char *const *link_flags) {
  g_autoptr(GPtrArray) compile = (pipeline->toolchain.is_gcc ? gcc_use_flags : clang_use_flags)(pipeline);
  g_autoptr(GPtrArray) link = pipeline->toolchain.is_gcc ? strings_new() : lto_link_flags(pipeline);
  strings_add_all(compile, compile_flags);
  strings_add_all(link, link_flags);
  build_run(pipeline, BUILD_OPTIMIZED, strings_vector(compile), NULL, strings_vector(link));
}

static void require_fit(const struct pipeline *pipeline, const struct reach *reach) {
  const struct optimize_options *options = pipeline->options;
  g_autofree char *reached = reach_describe(reach);
  if (!reach->functions)
    fatal("the training started the binary but ran none of its compiled code. Train it on real work.");
  if (!options->stored && !reach_is_enough(reach))
    fatal("the profile %s, and missed %s among others.\n%s Make every build use the same sources and flags.",
          reached, reach->misses[0].name, cause_of_misses(reach));
  if (options->stored && !pipeline->only_measures && reach_share(reach) < options->min_fit)
    fatal("the stored profile %s, which is below --min-fit %g. The hottest function that it missed is %s.\n"
          "Train again with `turboprop optimize`, or lower --min-fit.",
          reached, 100 * options->min_fit, reach->misses[0].name);
}

static json_t *run_pgo(struct pipeline *pipeline) {
  g_autofree char *profile = pipeline->toolchain.is_gcc
                                 ? gcov_as_text(tool_path(pipeline, TOOL_COUNTS_READER),
                                                in_variant(pipeline, PROFILES_FOLDER "/" GCOV_PROFILE))
                                 : profile_as_text(tool_path(pipeline, TOOL_MERGER),
                                                   in_variant(pipeline, PROFILES_FOLDER "/" PGO_PROFILE));
  pgo_build(pipeline, NULL, pipeline->options->bolt ? STRINGS("--emit-relocs") : NULL);
  for (guint i = 0; i < pipeline->targets->len; i++)
    build_keep_target(pipeline, stage_name(STAGE_PGO), i);
  g_autofree char *accepted = accepted_functions(pipeline);
  g_auto(reach_t) reach = reach_of_compiles(profile, accepted);
  require_fit(pipeline, &reach);
  return prove_linked(pipeline, STAGE_PGO, &reach);
}

static const char *cs_profile(struct pipeline *pipeline) {
  const char *renamed = in_work(pipeline, RENAMED_CS_PROFILE);
  return path_exists(renamed) ? renamed : in_variant(pipeline, PROFILES_FOLDER "/" CS_PROFILE);
}

// Returns the profile as text, with the names that the pgo stage has.
static char *prepare_cs_profile(struct pipeline *pipeline) {
  path_remove(in_work(pipeline, RENAMED_CS_PROFILE));
  g_autofree char *text = profile_as_text(tool_path(pipeline, TOOL_MERGER), cs_profile(pipeline));
  g_autoptr(GPtrArray) names = strings_new();
  for (guint i = 0; pipeline->options->stored && i < pipeline->targets->len; i++) {
    g_autoptr(binary_t) binary = binary_open(stage_binary(pipeline, stage_name(STAGE_PGO), i));
    g_autoptr(GArray) symbols = symbols_of_functions(binary);
    array_for (const struct symbol, symbol, symbols)
      strings_add(names, symbol->name);
  }
  char *renamed = names->len ? promoted_names_update(text, names) : NULL;
  if (!renamed)
    return g_steal_pointer(&text);
  file_write(in_work(pipeline, "renamed.proftext"), renamed, -1);
  profile_write_indexed(tool_path(pipeline, TOOL_MERGER), in_work(pipeline, "renamed.proftext"),
                        in_work(pipeline, RENAMED_CS_PROFILE));
  return renamed;
}

GPtrArray *cs_profile_flags(struct pipeline *pipeline) {
  if (!pipeline->makes[STAGE_CSPGO])
    return strings_new();
  GPtrArray *flags = strings_of("--no-lto-pgo-warn-mismatch");
  strings_addf(flags, "--lto-cs-profile-file=%s", cs_profile(pipeline));
  return flags;
}

static json_t *run_cspgo(struct pipeline *pipeline) {
  g_autofree char *profile = prepare_cs_profile(pipeline);
  g_autoptr(GPtrArray) flags = cs_profile_flags(pipeline);
  strings_add(flags, "-mllvm", REACH_OPTION);
  g_autoptr(GString) output = g_string_new(NULL);
  for (guint i = 0; i < pipeline->targets->len; i++) {
    g_autofree char *errors = modules_link_and_keep(pipeline, stage_name(STAGE_CSPGO), i, flags);
    g_string_append(output, errors);
  }
  step_drop_parts(pipeline);
  g_auto(reach_t) reach = reach_of_links(profile, output->str);
  // Stored counts may all be stale, which the report says.
  if (!reach_is_enough(&reach) && !pipeline->options->stored)
    fatal("the context-sensitive profile %s, although the link was given it with --lto-cs-profile-file.\n%s",
          reach_describe(&reach), ignored_flag_cure(pipeline));
  return prove_linked(pipeline, STAGE_CSPGO, &reach);
}

const struct step pgo_step = {"pgo", "PGO build", run_pgo};
const struct step cspgo_step = {"cspgo", "link with context-sensitive PGO", run_cspgo};

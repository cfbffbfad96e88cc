#include "base/error.h"
#include "cli/project_options.h"
#include "pgo/fit.h"
#include "pgo/profiles.h"
#include "pipeline/stored_profiles.h"
#include "pipeline/toolchain.h"
#include "report/report.h"

#include <stdio.h>
#include <stdlib.h>

static const struct usage usage = {
    .summary =
        "Shows how much of stored profiles fits the present source, and the hottest functions that they\n"
        "miss. It builds the project as `rebuild` does or, with -p, runs the compiles of your own build.\n"
        "Exits with 1 below --min-fit.",
    .examples = "  turboprop profile check --profiles profiles --min-fit 90\n"
                "  turboprop profile check --profiles app.profdata -p build/compile_commands.json\n",
};

static char *database, *json_path;

static const GOptionEntry entries[] = {
    {"compile-commands", 'p', 0, G_OPTION_ARG_FILENAME, &database, "The compiles of your own build", "FILE"},
    {"json", 0, 0, G_OPTION_ARG_FILENAME, &json_path, "Also writes the result here", "FILE"},
    {0},
};

static json_t *fit_to_database(const char *command, const char *compiler) {
  double minimum = project_options_min_fit();
  g_autoptr(stored_profiles_t) stored = stored_profiles_open(project_options_profiles(command));
  g_auto(toolchain_t) toolchain;
  toolchain_find(&toolchain, compiler);
  toolchain_require(&toolchain);
  if (stored->is_gcc || toolchain.is_gcc)
    fatal_usage("-p is for clang and its profiles. Leave it out, and name the project with -C.");
  g_autoptr(GPtrArray) commands = compile_commands_read(database);
  g_autofree char *profile = stored_profiles_counts(stored);
  g_autofree char *text = profile_as_text(toolchain.tools[TOOL_MERGER], profile);
  g_auto(reach_t) reach = fit_to_compiles(toolchain.compiler, commands, profile, text);
  return json_pack("{s:f,s:o}", "minimum", minimum, "pgo",
                   reach_json(&reach, toolchain.tools[TOOL_DEMANGLER]));
}

int command_profile_check(char **argv) {
  const struct optimize_options *options = project_options_parse(argv, &usage, TRUE, entries);
  if (json_path)
    require_writable(json_path);
  if (options->target)
    fatal_usage("`turboprop profile port` shows how much fits another target.");
  if (!database)
    project_options_complete(argv[0]);
  json_auto_t *fit = database ? fit_to_database(argv[0], options->compiler) : optimize_measure_fit(options);
  g_autofree char *text = report_fit(fit);
  fputs(text, stdout);
  if (json_path)
    json_write(json_path, fit);
  double minimum = json_number_at(fit, "minimum");
  if (json_number_at(json_object_get(fit, "pgo"), "count_share") >= minimum)
    return EXIT_SUCCESS;
  printf("That is below --min-fit %g. Train again.\n", 100 * minimum);
  return EXIT_FAILURE;
}

#include "base/error.h"
#include "base/files.h"
#include "base/progress.h"
#include "cli/cli.h"
#include "pipeline/stored_profiles.h"
#include "pipeline/toolchain.h"
#include "port/port.h"
#include "port/summary.h"

#include <stdio.h>
#include <stdlib.h>

static const struct usage usage = {
    .summary = "Rewrites a frontend profile, as `optimize --portable` records it, so that it fits the same "
               "sources on\n"
               "another target. Needs that target's headers, and nothing else of it.",
    .examples =
        "  turboprop profile port --profile profiles -p build --target aarch64-linux-gnu -o arm.profdata\n"
        "  turboprop profile port --profile app.profdata -p build --target arm64-apple-macos13 \\\n"
        "      --target-flags '-isysroot /opt/MacOSX.sdk' -o mac.profdata\n",
};

static char *profile, *database, *target, *target_flags, *output, *remapping_path, *json_path, *cache,
    *compiler;

static const GOptionEntry entries[] = {
    {"profile", 0, 0, G_OPTION_ARG_FILENAME, &profile, "The profile, or the profiles folder", "FILE"},
    {"compile-commands", 'p', 0, G_OPTION_ARG_FILENAME, &database, "The build's compile_commands.json",
     "FILE"},
    {"target", 0, 0, G_OPTION_ARG_FILENAME, &target, "As clang names it", "TRIPLE"},
    {"target-flags", 0, 0, G_OPTION_ARG_FILENAME, &target_flags,
     "What clang needs to find that target's headers", "FLAGS"},
    {"output", 'o', 0, G_OPTION_ARG_FILENAME, &output, "Gets the profile for the target", "FILE"},
    {"remapping-file", 0, 0, G_OPTION_ARG_FILENAME, &remapping_path,
     "Also gets a file for -fprofile-remapping-file", "FILE"},
    {"json", 0, 0, G_OPTION_ARG_FILENAME, &json_path, "Also gets the fate of every function", "FILE"},
    {"cache", 0, 0, G_OPTION_ARG_FILENAME, &cache,
     "Keeps each file's functions (default: ~/.cache/turboprop/port)", "DIR"},
    {"compiler", 0, 0, G_OPTION_ARG_FILENAME, &compiler, "The clang that will use it (default: the newest)",
     "CC"},
    {0},
};

static void check_options(char **argv, char **operands) {
  if (*operands)
    fatal_usage("unexpected argument `%s`. Put the flags of --target-flags in quotes.", *operands);
  require_option(profile, argv[0], "--profile");
  require_option(database, argv[0], "-p");
  require_option(target, argv[0], "--target");
  require_option(output, argv[0], "-o");
  if (g_file_test(profile, G_FILE_TEST_IS_DIR)) {
    g_autoptr(stored_profiles_t) stored = stored_profiles_open(profile);
    g_free(profile);
    profile = stored_profiles_counts(stored);
  }
  port_require_portable(profile);
  char *outputs[] = {output, remapping_path, json_path};
  for (size_t i = 0; i < G_N_ELEMENTS(outputs); i++)
    if (outputs[i]) {
      require_writable(outputs[i]);
      require_distinct(outputs[i], (char *[]){profile, database, i ? output : NULL, NULL});
    }
}

int command_profile_port(char **argv) {
  g_auto(GStrv) operands = parse_options(argv, &usage, entries);
  check_options(argv, operands);
  g_auto(GStrv) flags = split_flags(target_flags, "--target-flags");
  g_auto(toolchain_t) toolchain;
  toolchain_find(&toolchain, compiler);
  toolchain_require(&toolchain);
  if (toolchain.is_gcc)
    fatal_usage("only clang's profiles can be ported. Name a clang with --compiler.");
  g_autoptr(GPtrArray) commands = compile_commands_read(database);
  g_autofree char *fingerprint = toolchain_fingerprint(&toolchain);
  g_autofree char *folder =
      cache ? path_resolve(cache) : path_join(g_get_user_cache_dir(), "turboprop", "port");

  progress_begin("porting");
  json_auto_t *report = port_profile(&(struct port_request){{toolchain.compiler, fingerprint, commands,
                                                             target, (const char *const *)flags, folder},
                                                            toolchain.tools[TOOL_MERGER],
                                                            toolchain.tools[TOOL_DEMANGLER],
                                                            profile,
                                                            output,
                                                            remapping_path},
                                     NULL);
  progress_end();
  if (json_path)
    json_write(json_path, report);
  g_autofree char *text = port_summary_text(report);
  fputs(text, stdout);
  return EXIT_SUCCESS;
}

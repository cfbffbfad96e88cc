#include "base/error.h"
#include "cli/cli.h"
#include "cli/peer_flags.h"
#include "pipeline/stand_in/stand_in.h"

#include <locale.h>
#include <stdio.h>

static const struct {
  const char *name, *summary;
  int (*run)(char **argv);
} commands[] = {
    {"optimize", "build a project with PGO, ThinLTO and block layout, and measure each stage",
     command_optimize},
    {"rebuild", "make the optimized binary again from stored profiles, with no training", command_rebuild},
    {"record", "count the branches of a command, with no special hardware", command_record},
    {"layout", "turn a branch profile into Propeller's block and symbol order", command_layout},
    {"bench", "compare commands in interleaved rounds", command_bench},
    {"profile merge", "add up profiles safely, with weights", command_profile_merge},
    {"profile check", "show how much of a profile fits the source", command_profile_check},
    {"profile port", "rewrite a profile so that it fits another target", command_profile_port},
    {"report", "make the page of a result again", command_report},
    {"doctor", "show what this machine can do, and what to install", command_doctor},
};

static void print_usage(FILE *stream) {
  fputs("Usage: turboprop COMMAND [OPTION...]\n\n"
        "Makes the fastest release binary of a C or C++ project, and proves it.\n\nCommands:\n",
        stream);
  for (size_t i = 0; i < G_N_ELEMENTS(commands); i++)
    fprintf(stream, "  %-15s%s\n", commands[i].name, commands[i].summary);
  fputs("\nExample:\n  turboprop optimize --binary build/app --train 'build/app train.txt' --bench "
        "'build/app other.txt'\n\n`turboprop COMMAND --help` has each command's options and examples.\n",
        stream);
}

static int dispatch(char **argv) {
  if (!*argv) {
    print_usage(stderr);
    return EXIT_USAGE;
  }
  if (g_str_equal(*argv, "--help") || g_str_equal(*argv, "-h") || g_str_equal(*argv, "help")) {
    print_usage(stdout);
    return EXIT_SUCCESS;
  }
  if (g_str_equal(*argv, "--version")) {
    puts("turboprop " TURBOPROP_VERSION);
    return EXIT_SUCCESS;
  }
  g_autofree char *two_words = NULL;
  if (g_str_equal(*argv, "profile")) {
    if (!argv[1] || *argv[1] == '-')
      return dispatch(argv + 1);
    two_words = g_strconcat("profile ", argv[1], NULL);
    *++argv = two_words;
  }
  for (size_t i = 0; i < G_N_ELEMENTS(commands); i++)
    if (g_str_equal(*argv, commands[i].name))
      return commands[i].run(argv);
  fatal_usage("there is no command `%s`. See `turboprop --help`.", *argv);
}

int main(G_GNUC_UNUSED int argc, char **argv) {
  stand_in_main(argv);
  // GLib's own help text is UTF-8. Numbers stay in the C locale.
  setlocale(LC_CTYPE, "C.UTF-8");
  bool is_converter = is_peer_name(argv[0]);
  if (is_converter)
    argv[0] = "layout";
  int status = dispatch(is_converter ? argv : argv + 1);
  if (fflush(stdout) != 0)
    fatal_errno("cannot write to standard output");
  return status;
}

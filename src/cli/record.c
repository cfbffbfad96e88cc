#include "base/error.h"
#include "base/files.h"
#include "base/memory.h"
#include "base/strings.h"
#include "cli/cli.h"
#include "record/hardware.h"
#include "record/overlay.h"
#include "record/recorder.h"

#include <stdlib.h>

static const struct usage usage = {
    .operands = "-- CMD...",
    .summary = "Runs CMD and counts every branch that it and its children take in the named binaries.\n"
               "Those need a basic block address map, and are not changed. Exits with CMD's status.",
    .examples = "  clang -O2 -fbasic-block-address-map -Wl,--build-id app.c -o app\n"
                "  turboprop record --binary app -o app.recording -- ./app train.txt\n",
};

static char **binaries, *output, *script_path, *scratch;
static gboolean traces_bursts, uses_hardware;

static const GOptionEntry entries[] = {
    {"binary", 0, 0, G_OPTION_ARG_FILENAME_ARRAY, &binaries, "Executables or shared libraries to count in",
     "FILE..."},
    {"output", 'o', 0, G_OPTION_ARG_FILENAME, &output, "Gets the recording", "FILE"},
    {"bursts", 0, 0, G_OPTION_ARG_NONE, &traces_bursts, "Also trace short bursts, for `layout --clone-paths`",
     NULL},
    {"perf-script", 0, 0, G_OPTION_ARG_FILENAME, &script_path,
     "Gets those bursts as LBR text, for other tools", "FILE"},
    {"hardware", 0, 0, G_OPTION_ARG_NONE, &uses_hardware,
     "Sample the processor's branch records with perf instead", NULL},
    {0},
};

static void remove_scratch(void) {
  path_remove(scratch);
}

// Other users may enter it, for a command that changes user.
static void create_scratch(void) {
  scratch = path_join(temporary_folder(), "turboprop-record-XXXXXX");
  if (!mkdtemp(scratch) || chmod(scratch, 0711) != 0)
    fatal_errno("cannot create %s", scratch);
  at_quick_exit(remove_scratch);
  atexit(remove_scratch);
}

int command_record(char **argv) {
  char **command = argv;
  while (*command && !g_str_equal(*command, "--"))
    command++;
  if (*command)
    *command++ = NULL;
  g_auto(GStrv) more_binaries = parse_options(argv, &usage, entries);
  require_option(binaries, argv[0], "--binary");
  require_option(output, argv[0], "-o");
  require_option(*command, argv[0], "the command to run, after `--`,");
  vector_extend(&binaries, more_binaries);
  require_writable(output);
  require_distinct(output, binaries);

  if (script_path) {
    require_writable(script_path);
    require_distinct(script_path, binaries);
    require_distinct(script_path, (char *[]){output, NULL});
  }
  if (uses_hardware && path_is_stream(output))
    fatal_usage("--hardware reads its recording back, so -o must name a file.");
  if (uses_hardware && script_path)
    fatal_usage(
        "--perf-script is for the software recorder. With --hardware, run `perf script` on the recording.");
  if (uses_hardware)
    return hardware_record((const char *const *)binaries, (const char *const *)command, output);

  memory_hold_on();
  create_scratch();
  g_autoptr(recorder_t) recorder = recorder_new(
      (const char *const *)binaries, traces_bursts || script_path ? RECORD_BURSTS : RECORD_BRANCHES, scratch);
  int status = overlay_run((const char *const *)binaries, strings_vector(recorder_stand_ins(recorder)),
                           (const char *const *)command);
  bool started = false;
  for (size_t i = 0; binaries[i]; i++)
    started |= recorder_saw_start(recorder, i);
  if (!started)
    fatal("the command (status %d) never ran %s. Have it run that very file, and not a copy or an installed "
          "one.",
          status, binaries[0]);
  g_free(recorder_save(recorder, output));
  if (script_path)
    recorder_save_script(recorder, script_path);
  return status;
}

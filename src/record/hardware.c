#include "record/hardware.h"

#include "base/arrays.h"
#include "base/error.h"
#include "base/files.h"
#include "base/json.h"
#include "base/process.h"
#include "base/progress.h"
#include "base/strings.h"
#include "elf/address_map.h"
#include "input/input.h"

#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

// LBR, AMD's LbrExtV2 and Arm's BRBE; AMD's older BRS; and Arm's SPE.
static const char *const ways[][6] = {{"-e", "cycles:u", "-j", "any,u"},
                                      {"-e", "cpu/branch-brs/u", "-b", "-c", "1000003"},
                                      {"-e", "arm_spe/branch_filter=1/u"}};

static char *partial;

static void remove_partial(void) {
  unlink(partial);
}

static GPtrArray *perf_command(const char *const *way, const char *const *argv) {
  GPtrArray *command = strings_of("perf", "record", "--quiet", "--no-buildid-cache", "-o", partial);
  strings_add_all(command, way);
  strings_add(command, "--");
  strings_add_all(command, argv);
  // perf would keep an earlier file under another name.
  remove_partial();
  return command;
}

static const char *const *find_way(void) {
  for (size_t i = 0; i < G_N_ELEMENTS(ways); i++) {
    g_autoptr(GPtrArray) trial = perf_command(ways[i], STRINGS("true"));
    g_autofree char *output = command_output(&(struct command){.argv = strings_vector(trial)});
    if (output)
      return ways[i];
  }
  g_autofree char *perf = g_find_program_in_path("perf");
  if (!perf)
    fatal("--hardware needs perf. Install it (on Debian, linux-perf), or leave the option out.");
  fatal("perf offers no branch records here: most virtual machines hide them, and kernel.perf_event_paranoid "
        "above 2 forbids them. Leave out --hardware to record in software.");
}

// The terminal signals perf and the command itself. We live on, to keep what was recorded.
static void carry_on(G_GNUC_UNUSED int signal_number) {
}

int hardware_record(const char *const *binaries, const char *const *argv, const char *path) {
  size_t count = g_strv_length((char **)binaries);
  g_autofree struct subject *subjects = g_new0(struct subject, count);
  for (size_t i = 0; i < count; i++)
    address_map_free(address_map_read(subjects[i].binary = binary_open(binaries[i])));
  if (path_exists(path) && !g_file_test(path, G_FILE_TEST_IS_REGULAR))
    fatal("with --hardware, -o must name a regular file, and %s is none.", path);
  partial = g_strdup_printf("%s.%d.partial", path, getpid());
  at_quick_exit(remove_partial);

  g_autoptr(GPtrArray) command = perf_command(find_way(), argv);
  signal(SIGINT, carry_on);
  int status = command_run(&(struct command){.argv = strings_vector(command)}).status;
  signal(SIGINT, SIG_DFL);

  g_autoptr(GArray) inputs = inputs_new();
  array_add(inputs, struct input, g_strdup(partial), 1);
  g_autofree char *problem = NULL;
  json_t *statistics = inputs_read(inputs, &(struct input_options){0}, subjects, count, &problem);
  double used = json_number_at(json_array_get(statistics, 0), "branches_used");
  if (used == 0)
    fatal("the command ended with status %d, and %s", status, problem);
  path_rename(partial, path);
  progress_note("  %.0f branches were sampled in the binaries", used);
  json_decref(statistics);
  for (size_t i = 0; i < count; i++) {
    branches_clear(&subjects[i].branches);
    binary_close((struct binary *)subjects[i].binary);
  }
  return status;
}

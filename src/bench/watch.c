#include "bench/watch.h"

#include "base/error.h"
#include "base/process.h"
#include "base/progress.h"
#include "base/strings.h"
#include "elf/binary.h"

#include <fcntl.h>
#include <signal.h>
#include <stdio.h>
#include <sys/ptrace.h>
#include <sys/wait.h>
#include <unistd.h>

enum { FAILED = 1, CANNOT_TRACE = 2 };

// Writes the first instrumented file that the process has mapped as code.
static bool maps_instrumented(pid_t process, GHashTable *seen, int findings) {
  g_autofree char *path = g_strdup_printf("/proc/%d/maps", process), *maps = NULL;
  g_file_get_contents(path, &maps, NULL, NULL);
  char *rest = maps;
  for (const char *line; (line = take_line(&rest));) {
    const char *file = strchr(line, '/');
    if (!file || !strstr(line, "xp ") || !g_hash_table_add(seen, g_strdup(file)))
      continue;
    g_autoptr(binary_t) binary = binary_try_open(file);
    if (binary && binary_is_instrumented(binary))
      return dprintf(findings, "%s", file) > 0;
  }
  return false;
}

static _Noreturn void start(const char *line, int output, int gate) {
  int nothing = open("/dev/null", O_RDWR);
  char go = 0;
  if (nothing >= 0 && dup2(nothing, STDIN_FILENO) >= 0 && dup2(output, STDOUT_FILENO) >= 0 &&
      dup2(nothing, STDERR_FILENO) >= 0 && read(gate, &go, 1) == 1)
    execv("/bin/sh", (char *const *)SHELL_LINE(line));
  _exit(FAILED);
}

// A program is looked at as it starts, and its libraries as it ends. One that is found is ended before it can
// add to the user's profiles.
static int follow(pid_t shell, int findings) {
  g_autoptr(GHashTable) seen = string_set_new();
  bool found = false;
  for (;;) {
    int status = 0;
    pid_t process = waitpid(-1, &status, __WALL);
    if (process < 0 || (process == shell && !WIFSTOPPED(status)))
      return process < 0 || status != 0 ? FAILED : 0;
    if (!WIFSTOPPED(status))
      continue;
    int event = status >> 16;
    if (event == PTRACE_EVENT_EXEC || event == PTRACE_EVENT_EXIT)
      found = found || maps_instrumented(process, seen, findings);
    if (found && event == PTRACE_EVENT_EXEC)
      kill(process, SIGKILL);
    bool is_suspended = event == PTRACE_EVENT_STOP && WSTOPSIG(status) != SIGTRAP;
    ptrace(is_suspended ? PTRACE_LISTEN : PTRACE_CONT, process, NULL, (long)(event ? 0 : WSTOPSIG(status)));
  }
}

// It is a process of its own, as its end lets go of any server that the command leaves running.
static _Noreturn void trace(const char *line, int output, int findings) {
  int gate[2];
  pid_t shell = pipe2(gate, O_CLOEXEC) == 0 ? fork() : -1;
  if (shell == 0) {
    close(gate[1]);
    start(line, output, gate[0]);
  }
  long options = PTRACE_O_TRACEFORK | PTRACE_O_TRACEVFORK | PTRACE_O_TRACECLONE | PTRACE_O_TRACEEXEC |
                 PTRACE_O_TRACEEXIT;
  if (shell < 0 || ptrace(PTRACE_SEIZE, shell, NULL, options) != 0 || write(gate[1], "", 1) != 1)
    _exit(CANNOT_TRACE);
  _exit(follow(shell, findings));
}

bool watch_command(const char *line, int output, char **instrumented) {
  int findings = capture_open(), status = 0;
  pid_t tracer = fork();
  if (tracer == 0)
    trace(line, output, findings);
  if (tracer < 0 || TEMP_FAILURE_RETRY(waitpid(tracer, &status, 0)) < 0)
    fatal_errno("cannot start a process");
  if (shell_status(status) == CANNOT_TRACE)
    progress_note("this system refuses ptrace, so `%s` was not checked for instrumented code", line);
  g_autofree char *found = capture_finish(findings);
  *instrumented = *found ? g_steal_pointer(&found) : NULL;
  return status == 0;
}

#include "base/process.h"

#include "base/error.h"
#include "base/files.h"
#include "base/parallel.h"
#include "base/progress.h"
#include "base/strings.h"

#include <errno.h>
#include <fcntl.h>
#include <malloc.h>
#include <signal.h>
#include <spawn.h>
#include <stdio.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

enum { LOG_TAIL_LINES = 20, CANNOT_START = 127, SIGNAL_BASE = 128, GRACE_MICROSECONDS = 300000 };

static pid_t guarded_group;
static double commands_peak_bytes;
G_LOCK_DEFINE_STATIC(commands_peak_bytes);

int shell_status(int wait_status) {
  return WIFSIGNALED(wait_status) ? SIGNAL_BASE + WTERMSIG(wait_status) : WEXITSTATUS(wait_status);
}

static int spawn(const struct command *command, int input, int log, pid_t *child) {
  posix_spawn_file_actions_t actions;
  posix_spawn_file_actions_init(&actions);
  if (input > 0)
    posix_spawn_file_actions_adddup2(&actions, input, STDIN_FILENO);
  else if (log > 0)
    posix_spawn_file_actions_addopen(&actions, STDIN_FILENO, "/dev/null", O_RDONLY, 0);
  if (command->output > 0 || log > 0)
    posix_spawn_file_actions_adddup2(&actions, command->output > 0 ? command->output : log, STDOUT_FILENO);
  if (command->errors > 0 || log > 0)
    posix_spawn_file_actions_adddup2(&actions, command->errors > 0 ? command->errors : log, STDERR_FILENO);
  if (command->directory)
    posix_spawn_file_actions_addchdir_np(&actions, command->directory);

  posix_spawnattr_t attributes;
  posix_spawnattr_init(&attributes);
  if (guarded_group) {
    // A shell ignores these two in what it starts with `&`, and a training may send itself one.
    sigset_t of_the_terminal;
    sigemptyset(&of_the_terminal);
    sigaddset(&of_the_terminal, SIGINT);
    sigaddset(&of_the_terminal, SIGQUIT);
    posix_spawnattr_setsigdefault(&attributes, &of_the_terminal);
    posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETPGROUP | POSIX_SPAWN_SETSIGDEF);
    posix_spawnattr_setpgroup(&attributes, guarded_group);
  }
  int error = posix_spawnp(child, command->argv[0], &actions, &attributes, (char *const *)command->argv,
                           command->environment ? command->environment : environ);
  posix_spawnattr_destroy(&attributes);
  posix_spawn_file_actions_destroy(&actions);
  return error;
}

int log_open(const char *path) {
  int log = open(path, O_WRONLY | O_CREAT | O_APPEND | O_CLOEXEC, 0666);
  if (log < 0)
    fatal_errno("cannot write %s", path);
  return log;
}

static struct outcome await(pid_t child, const char *name) {
  int wait_status = 0;
  struct rusage usage;
  if (TEMP_FAILURE_RETRY(wait4(child, &wait_status, 0, &usage)) < 0)
    fatal_errno("cannot wait for %s", name);
  struct outcome outcome = {.status = shell_status(wait_status),
                            .peak_bytes = (double)usage.ru_maxrss * 1024};
  outcome.cpu_seconds = (double)(usage.ru_utime.tv_sec + usage.ru_stime.tv_sec) +
                        (double)(usage.ru_utime.tv_usec + usage.ru_stime.tv_usec) / G_USEC_PER_SEC;
  G_LOCK(commands_peak_bytes);
  commands_peak_bytes = MAX(commands_peak_bytes, outcome.peak_bytes);
  G_UNLOCK(commands_peak_bytes);
  return outcome;
}

struct outcome command_run(const struct command *command) {
  int log = command->log ? log_open(command->log) : 0;
  int input = command->input ? capture_open() : 0;
  if (input && (dprintf(input, "%s", command->input) < 0 || lseek(input, 0, SEEK_SET) != 0))
    fatal_errno("cannot pass text to %s", command->argv[0]);
  struct outcome outcome = {.status = CANNOT_START};
  double start = seconds_now();
  pid_t child = 0;
  int error = spawn(command, input, log, &child);
  if (error)
    dprintf(log > 0 ? log : STDERR_FILENO, "cannot run %s: %s\n", command->argv[0], g_strerror(error));
  else
    outcome = await(child, command->argv[0]);
  outcome.wall_seconds = seconds_now() - start;
  if (log > 0)
    close(log);
  if (input > 0)
    close(input);
  return outcome;
}

bool process_attempt(void (*work)(void *context), void *context, const char *log) {
  progress_pause();
  fflush(stdout);
  pid_t parent = getpid(), child = fork();
  if (child < 0)
    fatal_errno("cannot start a process");
  if (child == 0) {
    if (prctl(PR_SET_PDEATHSIG, SIGKILL) != 0 || getppid() != parent ||
        dup2(log_open(log), STDERR_FILENO) < 0)
      _exit(EXIT_FAILURE);
    parallel_forget_threads();
    work(context);
    _exit(EXIT_SUCCESS);
  }
  progress_resume();
  return await(child, "a process").status == EXIT_SUCCESS;
}

double process_take_peak_bytes(void) {
  struct rusage own;
  getrusage(RUSAGE_SELF, &own);
  double peak = MAX(commands_peak_bytes, (double)own.ru_maxrss * 1024);
  commands_peak_bytes = 0;
  // Memory that was freed would count for the next step too. A 5 resets the kernel's mark.
  malloc_trim(0);
  int mark = open("/proc/self/clear_refs", O_WRONLY | O_CLOEXEC);
  if (mark >= 0 && write(mark, "5", 1) >= 0)
    close(mark);
  return peak;
}

static void append_log_tail(GString *message, const char *log) {
  size_t size = 0;
  g_autofree char *text = path_exists(log) ? file_read(log, &size) : NULL;
  if (!size)
    return;
  size_t start = size - 1;
  for (int lines = 0; start > 0; start--)
    if (text[start - 1] == '\n' && ++lines == LOG_TAIL_LINES)
      break;
  g_string_append_printf(message, "\n  the end of %s:", log);
  char *rest = text + start;
  for (const char *line; (line = take_line(&rest));)
    g_string_append_printf(message, "\n    | %.400s", line);
}

void command_fail(const struct command *command, const char *cause, const char *cure) {
  const char *const *argv = command->argv;
  bool shell = g_str_equal(argv[0], "/bin/sh") && argv[1] && g_str_equal(argv[1], "-c");
  g_autofree char *line = shell ? g_strdup(argv[2]) : strings_quote(argv);
  g_autoptr(GString) message = g_string_new(cause);
  g_string_append_printf(message, "\n  command: %s", line);
  if (command->directory)
    g_string_append_printf(message, "\n  in: %s", command->directory);
  if (command->log)
    append_log_tail(message, command->log);
  fatal("%s\n%s", message->str, cure);
}

struct outcome command_require(const struct command *command, const char *what, const char *cure) {
  struct outcome outcome = command_run(command);
  if (outcome.status != 0) {
    g_autofree char *cause = g_strdup_printf("%s failed with status %d", what, outcome.status);
    command_fail(command, cause, cure);
  }
  return outcome;
}

int capture_open(void) {
  int descriptor = memfd_create("output", MFD_CLOEXEC);
  if (descriptor < 0 || fcntl(descriptor, F_SETFL, O_APPEND) != 0)
    fatal_errno("cannot capture a command's output");
  return descriptor;
}

char *capture_finish(int descriptor) {
  g_autofree char *path = g_strdup_printf("/proc/self/fd/%d", descriptor);
  char *text = file_read(path, NULL);
  close(descriptor);
  return text;
}

char *command_output(const struct command *command) {
  struct command captured = *command;
  captured.output = capture_open();
  if (!captured.log)
    captured.log = "/dev/null";
  int status = command_run(&captured).status;
  g_autofree char *text = capture_finish(captured.output);
  return status == 0 ? g_steal_pointer(&text) : NULL;
}

// The guard leads the children's process group and waits on a pipe that closes when we are gone. It shares
// our locks, so a new run cannot start until the old one's commands have ended.
static _Noreturn void guard(int lifeline) {
  // Scripts signal their own group, as in `trap 'kill 0' EXIT`.
  sigset_t all;
  sigfillset(&all);
  sigprocmask(SIG_BLOCK, &all, NULL);
  close(STDOUT_FILENO);
  close(STDERR_FILENO);
  char nothing = 0;
  if (TEMP_FAILURE_RETRY(read(lifeline, &nothing, 1)) == 0 && getpgrp() == getpid()) {
    kill(0, SIGTERM);
    usleep(GRACE_MICROSECONDS);
    kill(0, SIGKILL);
  }
  _exit(0);
}

void process_guard_children(void) {
  int lifeline[2];
  if (pipe2(lifeline, O_CLOEXEC) != 0 || (guarded_group = fork()) < 0)
    fatal_errno("cannot start a process");
  if (guarded_group == 0) {
    close(lifeline[1]);
    guard(lifeline[0]);
  }
  close(lifeline[0]);
  if (setpgid(guarded_group, guarded_group) != 0)
    fatal_errno("cannot start a process group");
}

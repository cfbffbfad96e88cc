// The command gets a mount namespace of its own, with each stand-in bound over its binary. Paths, $ORIGIN and
// /proc/self/exe stay the same, nothing depends on the environment, and the kernel undoes it all when the
// last process ends.
#include "record/overlay.h"

#include "base/error.h"
#include "base/process.h"

#include <errno.h>
#include <fcntl.h>
#include <sched.h>
#include <signal.h>
#include <string.h>
#include <sys/mount.h>
#include <sys/wait.h>
#include <unistd.h>

enum failed_step { FAILED_TO_MOUNT, FAILED_TO_START };

struct failure {
  enum failed_step step;
  int error;
};

static volatile pid_t child;

static bool write_setting(const char *path, const char *text) {
  int descriptor = open(path, O_WRONLY | O_CLOEXEC);
  return descriptor >= 0 && write(descriptor, text, strlen(text)) >= 0 && close(descriptor) == 0;
}

// Without privileges, that takes a user namespace too, in which the user stays who they are.
static bool unshare_mounts(void) {
  if (unshare(CLONE_NEWNS) == 0)
    return true;
  g_autofree char *user = g_strdup_printf("%u %u 1", geteuid(), geteuid());
  g_autofree char *group = g_strdup_printf("%u %u 1", getegid(), getegid());
  return unshare(CLONE_NEWUSER | CLONE_NEWNS) == 0 && write_setting("/proc/self/uid_map", user) &&
         write_setting("/proc/self/setgroups", "deny") && write_setting("/proc/self/gid_map", group);
}

static bool enter_namespace(void) {
  return unshare_mounts() && mount(NULL, "/", NULL, MS_REC | MS_SLAVE, NULL) == 0;
}

bool overlay_is_possible(void) {
  pid_t trial = fork();
  if (trial == 0)
    _exit(!enter_namespace());
  int wait_status = 0;
  return trial > 0 && waitpid(trial, &wait_status, 0) == trial && wait_status == 0;
}

static enum failed_step start(const char *const *binaries, const char *const *stand_ins,
                              const char *const *argv) {
  if (!enter_namespace())
    return FAILED_TO_MOUNT;
  for (size_t i = 0; binaries[i]; i++)
    if (mount(stand_ins[i], binaries[i], NULL, MS_BIND, NULL) != 0)
      return FAILED_TO_MOUNT;
  execvp(argv[0], (char *const *)argv);
  return FAILED_TO_START;
}

// The terminal signals the command itself. Either way we live on, to save what was counted.
static void pass_on(int signal_number, siginfo_t *info, G_GNUC_UNUSED void *context) {
  if (info->si_code != SI_KERNEL)
    kill(child, signal_number);
}

int overlay_run(const char *const *binaries, const char *const *stand_ins, const char *const *argv) {
  int failures[2];
  if (pipe2(failures, O_CLOEXEC) != 0 || (child = fork()) < 0)
    fatal_errno("cannot start a process");
  struct failure failure;
  if (child == 0) {
    failure.step = start(binaries, stand_ins, argv);
    failure.error = errno;
    _exit(write(failures[1], &failure, sizeof failure) < 0);
  }
  close(failures[1]);
  static const int passed_on[] = {SIGINT, SIGQUIT, SIGTERM, SIGHUP};
  for (size_t i = 0; i < G_N_ELEMENTS(passed_on); i++)
    sigaction(passed_on[i], &(struct sigaction){.sa_sigaction = pass_on, .sa_flags = SA_SIGINFO | SA_RESTART},
              NULL);

  bool failed = read(failures[0], &failure, sizeof failure) == sizeof failure;
  close(failures[0]);
  int wait_status = 0;
  waitpid(child, &wait_status, 0);
  for (size_t i = 0; i < G_N_ELEMENTS(passed_on); i++)
    signal(passed_on[i], SIG_DFL);
  if (failed && failure.step == FAILED_TO_START)
    fatal("cannot run %s: %s", argv[0], g_strerror(failure.error));
  if (failed)
    fatal("`record` needs a mount namespace, and this system refuses one: %s.\nAllow user namespaces (in "
          "Docker: --security-opt seccomp=unconfined --security-opt apparmor=unconfined), or use `turboprop "
          "optimize`, which records without one.",
          g_strerror(failure.error));
  return shell_status(wait_status);
}

// Linked into each instrumented binary, in place of the start-up code of clang's profile runtime, which loses
// the counts on _exit, exec and SIGTERM, counts twice after fork, and cannot share a file between users.
// With GCC's runtime it covers the same losses. turboprop compiles this with COUNTERS_FOLDER defined, or
// without it for a binary that is trained elsewhere.
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <link.h>
#include <pthread.h>
#include <signal.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

#define HIDDEN __attribute__((visibility("hidden")))

// NOLINTBEGIN(bugprone-reserved-identifier): the profile runtime and the linker's --wrap choose these names
void __gcov_dump(void);
void __gcov_reset(void);
void __llvm_profile_set_filename(const char *pattern);
int __llvm_profile_write_file(void);
void __llvm_profile_reset_counters(void);
_Noreturn void __real__exit(int status);
int __real_execve(const char *path, char *const argv[], char *const environment[]);
int __real_execv(const char *path, char *const argv[]);
int __real_execvp(const char *name, char *const argv[]);

extern const ElfW(Ehdr) __ehdr_start HIDDEN;

static char folder[PATH_MAX / 2];
static pid_t owner; // of the counters: a child of vfork shares them, and must leave them alone
static bool tallied, exiting;
static struct sigaction earlier_action;

// One letter for each start and each save, so that processes that were killed can be counted.
static void tally(char letter) {
  char path[PATH_MAX];
  snprintf(path, sizeof path, "%s/%u.tally", folder, geteuid());
  int descriptor = open(path, O_WRONLY | O_CREAT | O_APPEND | O_CLOEXEC, 0644);
  if (descriptor >= 0 && write(descriptor, &letter, 1) >= 0)
    close(descriptor);
}

#ifdef __clang__
// A hash of this binary's notes, and so of its build ID. The runtime's own %m is the same for binaries of one
// shape.
static unsigned long identity(void) {
  const char *image = (const char *)&__ehdr_start;
  const ElfW(Phdr) *segments = (const void *)(image + __ehdr_start.e_phoff);
  unsigned long hash = 0;
  for (int i = 0; i < __ehdr_start.e_phnum; i++)
    if (segments[i].p_type == PT_LOAD && !segments[i].p_offset)
      image -= segments[i].p_vaddr;
  for (int i = 0; i < __ehdr_start.e_phnum; i++)
    for (size_t k = 0; segments[i].p_type == PT_NOTE && k < segments[i].p_filesz; k++)
      hash = hash * 1099511628211UL + (unsigned char)image[segments[i].p_vaddr + k];
  return hash;
}

// Not safe in a signal handler, but the process is about to die, and otherwise takes its counts with it.
// NOLINTBEGIN(bugprone-signal-handler)
static bool write_counts(void) {
  umask(022);
  char pattern[PATH_MAX];
  snprintf(pattern, sizeof pattern, "%s/%u-%lx-%%4m.profraw", folder, geteuid(), identity());
  __llvm_profile_set_filename(pattern);
  return __llvm_profile_write_file() == 0;
}
#define reset_counts __llvm_profile_reset_counters
#else
// All users add to the same files.
static bool write_counts(void) {
  umask(0);
  __gcov_dump();
  return true;
}
#define reset_counts __gcov_reset
#endif

static void save(void) {
  if (getpid() != owner)
    return;
  int saved_errno = errno;
  mode_t saved_mask = umask(0);
  if (write_counts() && !tallied)
    tally('-');
  tallied = true;
  reset_counts();
  umask(saved_mask);
  errno = saved_errno;
}
// NOLINTEND(bugprone-signal-handler)

static void after_fork(void) {
  owner = getpid();
  tallied = false;
  reset_counts();
}

// Each instrumented library has installed this in turn, so the signal passes through all of them.
static void on_termination(int signal_number) {
  save();
  sigaction(signal_number, &earlier_action, NULL);
  raise(signal_number);
}

// The path is made absolute and handed on, for a program that changes its folder. GCC's runtime reads it too.
static void choose_folder(void) {
#ifdef COUNTERS_FOLDER
  snprintf(folder, sizeof folder, "%s", COUNTERS_FOLDER);
#else
  const char *chosen = getenv("TURBOPROP_COUNTS");
  chosen = chosen && *chosen ? chosen : "turboprop-counts";
  mkdir(chosen, 0777);
  char *absolute = realpath(chosen, NULL);
  snprintf(folder, sizeof folder, "%s", absolute ? absolute : chosen);
  free(absolute);
  setenv("TURBOPROP_COUNTS", folder, 1);
#endif
}

__attribute__((constructor(101))) static void start(void) {
  choose_folder();
  owner = getpid();
  tally('+');
  pthread_atfork(NULL, NULL, after_fork);
  at_quick_exit(save);
  if (sigaction(SIGTERM, NULL, &earlier_action) == 0 && earlier_action.sa_handler != SIG_IGN)
    signal(SIGTERM, on_termination);
}

__attribute__((destructor(101))) static void finish(void) {
  exiting = true;
  save();
  struct sigaction current;
  if (sigaction(SIGTERM, NULL, &current) == 0 && current.sa_handler == on_termination)
    sigaction(SIGTERM, &earlier_action, NULL);
}

// quick_exit reaches the counters of every instrumented library, and not only this binary's.
HIDDEN _Noreturn void __wrap__exit(int status) {
  if (exiting || getpid() != owner)
    __real__exit(status);
  exiting = true;
  quick_exit(status);
}

HIDDEN _Noreturn void __wrap__Exit(int status) {
  __wrap__exit(status);
}

HIDDEN int __wrap_execve(const char *path, char *const argv[], char *const environment[]) {
  save();
  return __real_execve(path, argv, environment);
}

HIDDEN int __wrap_execv(const char *path, char *const argv[]) {
  save();
  return __real_execv(path, argv);
}

HIDDEN int __wrap_execvp(const char *name, char *const argv[]) {
  save();
  return __real_execvp(name, argv);
}
// NOLINTEND(bugprone-reserved-identifier)

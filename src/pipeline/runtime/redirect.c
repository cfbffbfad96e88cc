// Preloaded into a build, so that a tool that is named by its full path, as in CC=/usr/bin/gcc, is replaced
// by its stand-in too. It runs in children of vfork, so it allocates nothing.
#include <dlfcn.h>
#include <limits.h>
#include <spawn.h>
#include <stdbool.h>
#include <string.h>
#include <unistd.h>

// This library lies among the stand-ins, one level below the scratch folder.
static char stand_ins[PATH_MAX];
static size_t scratch_length;
static bool active;

static __typeof__(execve) *real_execve, *real_execvpe;
static __typeof__(posix_spawn) *real_spawn, *real_spawnp;

__attribute__((constructor)) static void start(void) {
  real_execve = (__typeof__(execve) *)dlsym(RTLD_NEXT, "execve");
  real_execvpe = (__typeof__(execve) *)dlsym(RTLD_NEXT, "execvpe");
  real_spawn = (__typeof__(posix_spawn) *)dlsym(RTLD_NEXT, "posix_spawn");
  real_spawnp = (__typeof__(posix_spawn) *)dlsym(RTLD_NEXT, "posix_spawnp");
  Dl_info self;
  if (!dladdr(stand_ins, &self) || strlen(self.dli_fname) >= PATH_MAX - NAME_MAX - 1)
    return;
  size_t length = (size_t)(strrchr(self.dli_fname, '/') - self.dli_fname);
  memcpy(stand_ins, self.dli_fname, length);
  scratch_length = (size_t)(strrchr(stand_ins, '/') - stand_ins) + 1;
  stand_ins[length] = '/';
  // A stand-in itself must reach the real tool.
  char program[PATH_MAX] = "";
  active = readlink("/proc/self/exe", program, sizeof program - 1) < 0 ||
           strncmp(program, stand_ins, length + 1) != 0;
}

// A program that the build made is never replaced, whatever it is called.
static const char *redirect(const char *path, char buffer[PATH_MAX]) {
  const char *name = strrchr(path, '/');
  if (!active || *path != '/' || strncmp(path, stand_ins, scratch_length) == 0 || strlen(name) > NAME_MAX)
    return path;
  memcpy(stpcpy(buffer, stand_ins), name + 1, strlen(name));
  return access(buffer, X_OK) == 0 ? buffer : path;
}

int execve(const char *path, char *const argv[], char *const envp[]) {
  char buffer[PATH_MAX];
  return real_execve(redirect(path, buffer), argv, envp);
}

int execvpe(const char *file, char *const argv[], char *const envp[]) {
  char buffer[PATH_MAX];
  return real_execvpe(redirect(file, buffer), argv, envp);
}

int execv(const char *path, char *const argv[]) {
  return execve(path, argv, environ);
}

int execvp(const char *file, char *const argv[]) {
  return execvpe(file, argv, environ);
}

int posix_spawn(pid_t *pid, const char *path, const posix_spawn_file_actions_t *file_actions,
                const posix_spawnattr_t *attrp, char *const argv[], char *const envp[]) {
  char buffer[PATH_MAX];
  return real_spawn(pid, redirect(path, buffer), file_actions, attrp, argv, envp);
}

int posix_spawnp(pid_t *pid, const char *file, const posix_spawn_file_actions_t *file_actions,
                 const posix_spawnattr_t *attrp, char *const argv[], char *const envp[]) {
  char buffer[PATH_MAX];
  return real_spawnp(pid, redirect(file, buffer), file_actions, attrp, argv, envp);
}

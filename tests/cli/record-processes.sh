# shellcheck shell=bash
# No count is lost to threads, fork, _exit, SIGKILL or a cleared environment, in programs or libraries.
. "$(dirname "$0")/common.sh"

cat >library.c <<'END'
int dispatch(int n) {
  static void *const next[] = {&&even, &&odd};
  int sum = 0;
  goto *next[n & 1];
even: if (!n) return sum; sum += 2; goto *next[--n & 1];
odd: sum++; goto *next[--n & 1];
}
END
cat >program.c <<'END'
#include <dlfcn.h>
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>
__attribute__((noinline)) void work(void) { __asm__ volatile("nop; nop; nop; nop; nop"); }
static void *spin(void *unused) { for (int i = 0; i < 5000000; i++) work(); return unused; }
int main(int argc, char **argv) {
  pthread_t threads[4];
  switch (argv[1][0]) {
  case 't':
    for (int i = 0; i < 4; i++) pthread_create(&threads[i], 0, spin, 0);
    for (int i = 0; i < 4; i++) pthread_join(threads[i], 0);
    return 0;
  case 'f':
    work();
    for (int i = 0; i < 3; i++) { if (!fork()) { work(); _exit(0); } wait(0); }
    return 7;
  case 'k': work(); work(); raise(SIGKILL);
  default: printf("%d\n", ((int (*)(int))dlsym(dlopen(argv[2], RTLD_NOW), "dispatch"))(10));
  }
}
END
mapped program program.c
mapped library.so -shared -fPIC library.c
before=$(md5sum program library.so)

exits 0 record --binary program -o recording -- ./program threads
equal "$(entries recording program work)" 20000000

exits 7 record --binary program -o recording -- ./program fork
equal "$(entries recording program work)" 4

exits 137 record --binary program -o recording -- ./program kill
equal "$(entries recording program work)" 2

# shellcheck disable=SC2016 # for the inner shell
exits 0 record --binary program -o recording -- sh -c 'for i in $(seq 50); do env -i ./program fork; done; true'
equal "$(entries recording program work)" 200

exits 0 record --binary program library.so -o recording -- ./program load ./library.so
equal "$(cat stdout)" 15
equal "$(entries recording library.so dispatch)" 1
equal "$(entries recording program main)" 1

if [[ $(id -u) == 0 ]]; then
  exits 7 record --binary program -o recording -- setpriv --reuid=65534 --regid=65534 --clear-groups ./program fork
  equal "$(entries recording program work)" 4
fi
equal "$(md5sum program library.so)" "$before"
equal "$(ls tmp)" ""

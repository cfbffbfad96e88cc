# shellcheck shell=bash
# Live flags, the red zone, signals and inline assembly are as in the plain program.
. "$(dirname "$0")/common.sh"

cat >program.c <<'END'
#include <signal.h>
#include <stdio.h>
#include <sys/time.h>
#define KEEP __attribute__((noinline))
// A leaf, so its array lies below the stack pointer, with a jump table and comparisons that feed two branches.
KEEP unsigned leaf(unsigned x) {
  volatile unsigned char below[120];
  for (int i = 0; i < 120; i++) below[i] = x + i;
  for (int i = 0; i < 120; i++) {
    switch ((x + i) % 6) {
    case 0: x += below[119 - i]; break;
    case 1: x ^= below[i] << 3; break;
    case 2: x *= 5; break;
    case 3: x -= below[i]; break;
    case 4: x = x / 3 + 1; break;
    }
    __asm__ goto("cmp $99, %0; je %l1; jl %l2" : : "r"(x & 127) : "cc" : equal, less);
    x += 3;
  equal:
    x += 5;
  less:;
  }
  return x;
}
KEEP unsigned own_loop(unsigned n) {
  unsigned sum = 0;
  __asm__("1: add %1, %0; dec %1; jnz 1b" : "+r"(sum), "+r"(n) : : "cc");
  return sum;
}
KEEP unsigned long cannot_move(unsigned long n) {
  unsigned long sum = 0;
  __asm__("1: add $2, %0; loop 1b" : "+r"(sum), "+c"(n) : : "cc");
  return sum;
}
static volatile unsigned handled;
static void on_timer(int number) { handled += leaf(number); }
int main(void) {
  signal(SIGALRM, on_timer);
  setitimer(ITIMER_REAL, &(struct itimerval){{0, 200}, {0, 200}}, 0);
  unsigned sum = 0;
  for (unsigned i = 1; i <= 50000; i++) sum = leaf(sum + i) + own_loop(i % 9 + 1) + cannot_move(i % 4 + 1);
  printf("%u\n", sum);
}
END
for flags in -O2 -Os -fno-omit-frame-pointer '-fno-pie -no-pie'; do
  # shellcheck disable=SC2086 # a list of flags
  mapped program program.c $flags
  exits 0 record --binary program -o recording -- ./program
  equal "$(cat stdout)" "$(./program)"
  says ' 1 of 5 functions were left'
  equal "$(entries recording program own_loop)" 50000
  exits 0 record --binary program --bursts -o recording -- ./program
  equal "$(cat stdout)" "$(./program)"
done

# A program that looks up a return address in its own symbol table finds the caller.
cat >naming.c <<'END'
#include <stdio.h>
__attribute__((noinline)) void callee(void) { printf("%p\n", __builtin_return_address(0)); }
int main(void) { callee(); }
END
mapped naming -no-pie naming.c
# shellcheck disable=SC2016 # for the inner shell
exits 0 record --binary naming -o recording -- sh -c './naming | eu-addr2line -S -e naming'
has stdout '^main\+'

# shellcheck shell=bash
# Contexts, alternate stacks, ifuncs, TLS and vector registers work as in the plain program, and are counted exactly.
. "$(dirname "$0")/common.sh"

cat >program.c <<'END'
#include <immintrin.h>
#include <pthread.h>
#include <setjmp.h>
#include <signal.h>
#include <stdarg.h>
#include <stdio.h>
#include <ucontext.h>
#define KEEP __attribute__((noinline))
static volatile int sum;
KEEP void tick(int n) { if (n & 1) sum += n; else sum ^= n; }

static ucontext_t outer, inner;
KEEP void coroutine(void) { for (int i = 0; i < 100; i++) { tick(i); swapcontext(&inner, &outer); } }

static sigjmp_buf recovery;
KEEP void on_fault(int number) { tick(number); siglongjmp(recovery, 1); }
KEEP int overflow(volatile int *depth) { volatile int frame[4096]; frame[0] = ++*depth; return overflow(depth) + frame[0]; }

static __thread int own = 5;
KEEP void *in_thread(void *result) { for (int i = 0; i < 50; i++) tick(own++); *(int *)result = own; return 0; }

static volatile int choice = 1;
KEEP int chosen(int x) { tick(x); return x + 1; }
KEEP void *resolve(void) { return choice ? chosen : 0; }
int indirect(int) __attribute__((ifunc("resolve")));

// RAX and R11 carry arguments to these two.
KEEP double total(int n, ...) { va_list list; va_start(list, n); double t = 0; while (n--) t += va_arg(list, double); return t; }
#define TWELVE long a, long b, long c, long d, long e, long f, long g, long h, long i, long j, long k, long l
KEEP __attribute__((preserve_none)) long many(TWELVE) { return a + b + c + d + e + f + g + h + i + j + 100 * k + 1000 * l; }
double (*volatile total_pointer)(int, ...) = total;
__attribute__((preserve_none)) long (*volatile many_pointer)(TWELVE) = many;

KEEP __attribute__((target("avx512f"))) int wide(int n) {
  static volatile int steps[16] = {1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15, 16};
  __m512i v = _mm512_set1_epi32(n);
  for (__mmask16 m; (m = _mm512_cmplt_epi32_mask(v, _mm512_set1_epi32(999)));)
    v = _mm512_mask_add_epi32(v, m, v, _mm512_loadu_si512((void *)steps));
  return _mm512_reduce_add_epi32(v);
}

int main(void) {
  static char stack[1 << 16], alternate[1 << 16];
  getcontext(&inner);
  inner.uc_stack = (stack_t){.ss_sp = stack, .ss_size = sizeof stack};
  inner.uc_link = &outer;
  makecontext(&inner, coroutine, 0);
  for (int i = 0; i <= 100; i++) swapcontext(&outer, &inner);

  sigaltstack(&(stack_t){.ss_sp = alternate, .ss_size = sizeof alternate}, 0);
  sigaction(SIGSEGV, &(struct sigaction){.sa_handler = on_fault, .sa_flags = SA_ONSTACK}, 0);
  volatile int depth = 0;
  if (!sigsetjmp(recovery, 1)) overflow(&depth);

  pthread_t thread;
  int theirs = 0;
  pthread_create(&thread, 0, in_thread, &theirs);
  pthread_join(thread, 0);
  int next = indirect(7);
  printf("%d %d %d %d %g %ld %d\n", sum, own, theirs, next, total_pointer(2, 1.5, 2.25),
         many_pointer(1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12), __builtin_cpu_supports("avx512f") ? wide(3) : 0);
}
END
for flags in '' -static '-fcf-protection -fno-pie -no-pie' '-fPIC -fno-plt -mtls-dialect=gnu2'; do
  # shellcheck disable=SC2086 # a list of flags
  mapped program program.c $flags
  for mode in '' --bursts; do
    exits 0 record --binary program $mode -o recording -- ./program
    says ' 0 of [0-9]+ functions were left'
    equal "$(cat stdout)" "$(./program)"
    equal "$(entries recording program tick) $(entries recording program resolve)" '152 1'
  done
done

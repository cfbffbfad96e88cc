# shellcheck shell=bash
# Throws, destructors and backtraces pass through recorded code, however the binary is linked or split.
. "$(dirname "$0")/common.sh"

cat >program.cpp <<'END'
#include <cstdio>
#include <execinfo.h>
#include <pthread.h>
#include <stdexcept>
#include <unistd.h>
#define KEEP extern "C" __attribute__((noinline))
static int destroyed;
struct Guard { ~Guard() { destroyed++; } };
KEEP int thrower(int i) {
  Guard guard;
  if (i % 3 == 0) throw std::out_of_range("range");
  if (i % 5 == 0) throw i;
  if (i < 0) throw 1.5;
  return i;
}
KEEP int middle(int i) {
  Guard guard;
  try { return thrower(i) + 1; } catch (int caught) { if (caught % 2) throw; return 7; }
}
KEEP int depth(int n) {
  void *frames[64];
  volatile int found = n ? depth(n - 1) : backtrace(frames, 64);
  return found;
}
KEEP void *sleeper(void *) { Guard guard; for (;;) pause(); }
int main(int argc, char **) {
  long sum = 0;
  for (int i = argc > 1 ? -2 : 1; i <= 300; i++) {
    try { sum += middle(i); }
    catch (const std::logic_error &error) { sum += *error.what(); }
    catch (double) { sum += 5000; }
    catch (...) { sum += 1000; }
  }
#ifndef NO_CANCEL // glibc cancels with libgcc's unwinder, which does not mix with LLVM's
  pthread_t thread;
  pthread_create(&thread, nullptr, sleeper, nullptr);
  pthread_cancel(thread);
  pthread_join(thread, nullptr);
#endif
  printf("%ld %d %d\n", sum, destroyed, depth(9) - depth(2));
}
END

check() {
  mapped program --driver-mode=g++ program.cpp "$@"
  exits 0 record --binary program -o recording -- ./program
  says ' 0 of [0-9]+ functions were left'
  equal "$(cat stdout)" "$(./program)"
  equal "$(entries recording program thrower)" 300
  exits 0 record --binary program --bursts -o rare -- ./program rare
  equal "$(cat stdout)" "$(./program rare)"
}

check -fno-pie -no-pie
check -static
check -static-pie
check -O0 -g
check -ffunction-sections
exits 0 layout --binary program --profile recording --cc_profile cc.txt --ld_profile ld.txt
check -ffunction-sections -fbasic-block-sections=list=cc.txt
has <(nm program) 'thrower\.cold'
# Only the entries are hot, so a landing pad opens a cold part.
printf 'v1\nf middle\nc0 1 7\nf sleeper\nc0 1\n' >cc.txt
check -ffunction-sections -fbasic-block-sections=list=cc.txt

llvm=$here/../../build/libc++/usr/lib/llvm-22
[[ -d $llvm ]] || skip "the cases with libc++, which make test unpacks"
libcxx=(-nostdinc++ -nostdlib++ -isystem "$llvm/include/c++/v1" "$llvm/lib/libc++.a" "$llvm/lib/libc++abi.a")
check "${libcxx[@]}"
check "${libcxx[@]}" -DNO_CANCEL -rtlib=compiler-rt -unwindlib=none "$llvm/lib/libunwind.a"

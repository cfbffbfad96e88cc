# shellcheck shell=bash
# A function whose only unused block is empty gets no cold part, which would hide the next one's unwind entry.
. "$(dirname "$0")/common.sh"

cat >program.cpp <<'END'
#include <cstdio>
static volatile int destroyed;
struct Guard { ~Guard() { destroyed = destroyed + 1; } };
extern "C" __attribute__((noinline)) void first(int i) { Guard guard; if (i % 2) throw i; }
extern "C" __attribute__((noinline)) void second(int i) { Guard guard; first(i); if (i == 100) throw 1.5; }
int main(int argc, char **) {
  for (int i = argc > 1 ? 100 : 0; i < (argc > 1 ? 101 : 50); i++)
    try { second(i); } catch (...) { destroyed = destroyed + 10; }
  printf("%d\n", destroyed);
}
END
mapped program --driver-mode=g++ -g -ffunction-sections program.cpp
exits 0 record --binary program -o recording -- ./program
exits 0 layout --binary program --profile recording --cc_profile cc.txt --ld_profile ld.txt
has ld.txt '^second\.cold$'
lacks ld.txt '^first\.cold$'

printf 'first.cold\nsecond.cold\n' >adjacent.txt
mapped laid-out --driver-mode=g++ -g -ffunction-sections program.cpp -fbasic-block-sections=list=cc.txt \
  -Wl,--symbol-ordering-file=adjacent.txt,--no-warn-symbol-ordering
equal "$(./laid-out rare)" 12

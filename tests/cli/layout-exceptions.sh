# shellcheck shell=bash
# Exceptions still work, on paths that ran and on paths that did not, when functions are cloned and cut apart.
. "$(dirname "$0")/layout.sh"

cat >program.cpp <<'END'
#include <cstdio>
#include <cstdlib>
#define KEEP extern "C" __attribute__((noinline))
static volatile int sink, seen, limit;
struct Guard { ~Guard() { sink = sink + 1; } };
KEEP void leaf(int i) { if (i == limit) throw i; }
template <int N> __attribute__((noinline)) void cross(int i) {
  Guard guard;
  seen = i;
  if (i % 3) { leaf(i + 1000 * N); sink = sink + 5; } else { sink = sink + 2; }
  leaf(i + 2000 * N);
  if (seen % 3) { sink = sink * 3; sink = sink + 7; } else { leaf(i + 3000 * N); }
  if (seen % 3) { sink = sink ^ 9; sink = sink + 1; } else { sink = sink - 4; }
}
int main(int, char **argv) {
  limit = atoi(argv[1]);
  for (int i = 0; i < 90; i++) {
    try { cross<1>(i); } catch (int) { sink = sink + 100; }
    try { cross<10>(i); } catch (int) { sink = sink + 1000; }
  }
  printf("%d\n", sink);
}
END
mapped program --driver-mode=g++ -ffunction-sections program.cpp
traced program 2007
layout 0 program program.trace --clone-paths --inter-procedural \
  --propeller_options 'path_profile_options { hot_cutoff_percentile: 0 icache_penalty_factor: 0 }'
has cc.txt '^p'
has ld.txt '\.__part\.'
mapped laid-out --driver-mode=g++ -Werror -ffunction-sections program.cpp -fbasic-block-sections=list=cc.txt \
  -Wl,--symbol-ordering-file=ld.txt,--fatal-warnings
"$tools/placed.py" laid-out cc.txt ld.txt
nm laid-out >symbols
lacks symbols '\.eh$'
for limit in -1 1001 2007 3003 10001 20005 30003; do
  equal "$(./laid-out $limit)" "$(./program $limit)"
done

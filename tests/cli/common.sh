# shellcheck shell=bash
# Each test holds its own small programs, and runs in an empty folder with $TURBOPROP as the program under test.
set -euo pipefail

here=$(dirname "$(realpath "${BASH_SOURCE[0]}")")
top=$(realpath "$(mktemp -d)")
trap 'rm -rf "$top"' EXIT
trap 'echo "failed at line $LINENO: $BASH_COMMAND" >&2' ERR
chmod 755 "$top"
mkdir "$top/tmp"
cd "$top"

export here TMPDIR=$top/tmp CLANG=clang-22
# A sanitizer's finding must not pass for an expected failure. A build preloads a library ahead of ASan's.
export ASAN_OPTIONS=exitcode=99:verify_asan_link_order=0 UBSAN_OPTIONS=exitcode=99:print_stacktrace=1
export G_DEBUG=fatal-criticals G_SLICE=always-malloc
unset CC CXX CFLAGS CXXFLAGS LDFLAGS

fail() {
  echo "FAIL: $*" >&2
  exit 1
}

skip() {
  echo "skipped: $*"
  exit 77
}

equal() {
  [[ $1 == "$2" ]] || fail "expected '$2', got '$1' (line ${BASH_LINENO[0]})"
}

# has FILE PATTERN...
has() {
  local file=$1 pattern
  shift
  for pattern; do
    grep -aEq -- "$pattern" "$file" || fail "no '$pattern' in $file (line ${BASH_LINENO[0]}):"$'\n'"$(tail -n 40 "$file")"
  done
}

lacks() {
  if grep -aEq -- "$2" "$1"; then fail "'$2' is in $1 (line ${BASH_LINENO[0]})"; fi
}

# exits STATUS ARGUMENT...: runs turboprop, with its output in $top/stdout and $top/stderr.
exits() {
  local expected=$1 status=0
  shift
  "$TURBOPROP" "$@" >"$top/stdout" 2>"$top/stderr" || status=$?
  [[ $status == "$expected" ]] || fail "status $status, not $expected, from: $*"$'\n'"$(cat "$top/stderr")"
}

says() {
  has "$top/stderr" "$@"
}

# optimize STATUS OPTION...: on the project in ./project. All stages tie, unless the test has a benchmark.
optimize() {
  local expected=$1
  shift
  exits "$expected" optimize -C project --out out --compiler "$CLANG" --bench-rounds 6 --tune-time 0 \
    --cleanup 'echo speed 1' --metric 'speed ([0-9.]+)' "$@"
}

# Everything about a folder that a change to it would show in.
fingerprint() {
  (cd "$1" && find . -printf '%p %y %m %s %T@ %l\n' | sort && find . -type f -print0 | sort -z | xargs -0 cat) | md5sum
}

# A Make project with static functions, an indirect call, a jump table and code that training never runs.
write_project() {
  mkdir -p project
  cat >project/main.c <<'END'
#include <stdio.h>
#include <stdlib.h>
unsigned step(unsigned state, int rare);
int main(int argc, char **argv) {
  unsigned state = 1;
  for (int i = 0; i < 20000; i++)
    state = step(state, argc > 1 && i == atoi(argv[1]));
  printf("%u\n", state);
}
END
  cat >project/step.c <<'END'
#include <stdio.h>
#include <stdlib.h>
#define KEEP static __attribute__((noinline))
KEEP unsigned twice(unsigned x) { return x % 5 ? 2 * x + 1 : x / 5 + 77; }
KEEP unsigned mix(unsigned x) { while (x % 3 == 0 && x) x /= 3; return x * 2654435761u + 9; }
unsigned (*volatile chosen)(unsigned) = twice;
__attribute__((noinline)) unsigned step(unsigned state, int rare) {
  if (rare) {
    fprintf(stderr, "rare %u\n", state);
    srand(state);
  }
  switch (state >> 7 & 7) {
  case 0: return chosen(state);
  case 1: return mix(state) ^ 5;
  case 2: return state * 13 + 1;
  case 3: return mix(state + 4) + chosen(state);
  case 4: return state / 7 + 12345;
  default: return state * 69069 + 1;
  }
}
END
  printf 'CFLAGS = -O2\napp: main.o step.o\n\tcc -o app main.o step.o\n' >project/Makefile
}

# Gives that project two branches on one condition, with a join between them.
write_clonable_step() {
  cat >project/step.c <<'END'
volatile unsigned sink;
__attribute__((noinline)) void left(void) { sink = 1; }
__attribute__((noinline)) void right(void) { sink = 2; }
__attribute__((noinline)) void both(void) { sink = 3; }
__attribute__((noinline)) unsigned step(unsigned state, int rare) {
  volatile unsigned side = state >> 9 & 1;
  if (side) left(); else right();
  both();
  both();
  if (side) left(); else right();
  return state * 69069 + 1 + (unsigned)rare;
}
END
}

# mapped OUTPUT ARGUMENT...: compiles with an address map.
mapped() {
  "$CLANG" -O2 -fbasic-block-address-map -fuse-ld=lld -Wl,--build-id -o "$@"
}

# entries RECORDING BINARY FUNCTION: how often the recording says that the function was entered.
entries() {
  local address
  address=$(nm "$2" | awk -v name="$3" '$3 == name { sub(/^0+/, "", $1); print $1 }')
  awk -v id="$(readelf -n "$2" | awk '/Build ID/ { print $3 }')" -v address="$address" '
    $1 == "binary" { own = $2 == id }
    own && $1 == "b" && ($3 "") == address { sum += $4 }
    END { printf "%d\n", sum }' "$1"
}

# The sum of the counts of branches in one of GCC's files.
gcov_total() {
  gcov-dump -l "$1" | awk '/COUNTERS|FUNCTION/ { arcs = /arcs/; next } arcs { for (i = 3; i <= NF; i++) sum += $i } END { print sum }'
}

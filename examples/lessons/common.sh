# shellcheck shell=sh
# Each lesson works in an empty folder, and passes its arguments on to `turboprop bench`.
set -eu

root=$(realpath "$(dirname "$0")/../..")
turboprop=${TURBOPROP:-$root/build/release/turboprop}
folder=$(mktemp -d)
trap 'rm -rf "$folder"' EXIT
cd "$folder"

# with_pgo NAME: builds NAME.c as plain, instrumented and pgo.
with_pgo() {
  clang-22 -O2 "$1.c" -o plain
  clang-22 -O2 -fprofile-generate=counts "$1.c" -o instrumented
  ./instrumented >/dev/null
  "$turboprop" profile merge --compiler clang-22 -o "$1.profdata" counts >/dev/null
  clang-22 -O2 -fprofile-use="$1.profdata" "$1.c" -o pgo
}

# A loop with a branch that goes one way 99 times in 100.
write_tiny_branch() {
  cat >tiny.c <<'END'
#include <limits.h>
#include <stdio.h>
int main(void) {
  unsigned long state = 1;
  volatile unsigned long rare = 0;
  for (long i = 0; i < 20000000; i++) {
    state = state * 6364136223846793005UL + 1442695040888963407UL;
    state ^= state >> 29;
    if (state < ULONG_MAX / 100)
      rare++;
  }
  printf("%lu\n", rare);
}
END
}

# shellcheck shell=bash
# Full LTO, none, and the oldest clang each give every stage that they can, and the same bytes from stored profiles.
. "$(dirname "$0")/common.sh"

write_project
sed -i 's/^__attribute__((noinline)) unsigned step/unsigned step/' project/step.c
"$CLANG" project/*.c -o plain

# variant STAGES OPTION...
variant() {
  optimize 0 --binary app --train ./app "${@:2}"
  equal "$(jq -r '.stages[].name' out/report.json | xargs)" "$1"
  equal "$(out/bin/app)" "$(./plain)"
  exits 0 rebuild -C project --profiles out --out again
  cmp out/bin/app again/bin/app
  nm out/bin/app >symbols
  has symbols '\.cold$'
}

variant 'baseline pgo cspgo propeller' --lto full
lacks symbols ' step$'
variant 'baseline pgo propeller' --lto none --build 'make && objdump -d step.o'
has symbols ' T step$'
has out/report.html 'context-sensitive PGO needs LTO'
CLANG=clang-19 variant 'baseline pgo cspgo propeller'
has out/bin/app 'clang version 19'
optimize 2 --binary app --train ./app --lto fat

# shellcheck shell=bash
# Each training can run on another machine: its binary is exported, and what it wrote is imported.
. "$(dirname "$0")/layout.sh"

write_short_project
"$CLANG" project/*.c -o plain
stages() {
  jq -r '.shipped, .stages[].name' out/report.json | xargs
}

optimize 0 --binary app --export pgo
has stdout 'out/export/pgo' TURBOPROP_COUNTS
for _ in 1 2 3; do out/export/pgo/bin/app >/dev/null; done
head -c 200 "$(find turboprop-counts -name '*.profraw' -print -quit)" >part
mv part turboprop-counts/cut.profraw
optimize 0 --binary app --import turboprop-counts
equal "$(stages)" pgo
says '1 damaged'
has stdout 'It was not timed' 'no propeller stage: neither --train nor --import'

optimize 0 --binary app --import turboprop-counts --export cspgo
TURBOPROP_COUNTS=second out/export/cspgo/bin/app >/dev/null
optimize 0 --binary app --import turboprop-counts --import second --export propeller
# A perf.data, as a machine with branch records would have made.
traced out/export/propeller/bin/app
converted perf_data out/export/propeller/bin/app project/perf.data
optimize 0 --binary app --import turboprop-counts --import second --import project/perf.data --bench ./app
equal "$(stages)" 'propeller baseline pgo cspgo propeller'
says 'link with context-sensitive PGO: kept'
equal "$(out/bin/app)" "$(./plain)"

optimize 1 --binary app --import turboprop-counts --import project/perf.data
says 'perf.data'
optimize 2 --binary app --import project/perf.data
says 'the pgo stage comes first'
echo 'int main(int argc, char **argv) { return argc > 5; }' >other.c
"$CLANG" -fprofile-generate=other other.c && ./a.out
optimize 1 --binary app --import other
says 'a profile of another program'

CLANG=gcc optimize 0 --binary app --export pgo
for host in one two; do TURBOPROP_COUNTS=$host out/export/pgo/bin/app >/dev/null; done
CLANG=gcc optimize 0 --binary app --import one --import two
says 'reached 4 of the 4 functions'
equal "$(gcov_total out/profiles/gcda/step.gcda)" $((2 * $(gcov_total one/step.gcda)))

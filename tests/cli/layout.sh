# shellcheck shell=bash
# What the tests of `layout` share.
. "$(dirname "${BASH_SOURCE[0]}")/common.sh"

tools=$here/../tools
export PYTHONDONTWRITEBYTECODE=1

# The project of common.sh, with a run that is short enough to trace.
write_short_project() {
  write_project
  sed -i 's/20000/300/' project/main.c
}

# crossing_paths LAST_STATEMENT: a function in which two paths cross in a small block, and each decides how it goes on.
crossing_paths() {
  cat <<END
volatile int sink;
volatile unsigned seen;
__attribute__((noinline)) void cross(unsigned x) {
  seen = x;
  if (x & 64) { sink = 1; sink = 5; } else { sink += 2; }
  if (seen & 64) { sink = 3; sink = 7; } else { sink += 4; }
  $1
}
END
}

# traced PROGRAM ARGUMENT...: writes PROGRAM.trace, a branch list, and PROGRAM.counts, the true edge counts.
traced() {
  "$tools/trace.py" "$1.trace" "$1.counts" "./$1" "${@:2}" >"$1.output"
}

# converted FORMAT PROGRAM OUTPUT
converted() {
  "$tools/convert.py" "$1" "$2" "$2.trace" "$3"
}

# layout STATUS BINARY PROFILE OPTION...: into cc.txt, ld.txt and stats.json.
layout() {
  exits "$1" layout --binary "$2" --profile "$3" --cc_profile cc.txt --ld_profile ld.txt --json stats.json "${@:4}"
}

# expect BINARY PROFILE OPTION...: keeps the result, for `same`.
expect() {
  layout 0 "$@"
  cat cc.txt ld.txt >expected
}

same() {
  layout 0 "$@"
  cat cc.txt ld.txt | cmp - expected || fail "another result from $* (line ${BASH_LINENO[0]})"
}

# stat_of NAME: of the first input or binary.
stat_of() {
  jq ".inputs[0] + .binaries[0] | .$1" stats.json
}

# The edges of cc.txt as "FUNCTION FROM TO COUNT", sorted.
edges() {
  awk '$1 == "f" { name = $2 }
       $1 == "g" { for (i = 2; i <= NF; i++) { n = split($i, f, "[:,]"); for (k = 3; k < n; k += 2) print name, f[1], f[k], f[k + 1] } }' \
    cc.txt | sort
}

# has_true_counts PROGRAM: in the functions that the tracer counted.
has_true_counts() {
  [[ -s $1.counts ]] || fail "nothing was counted"
  edges | awk 'NR == FNR { counted[$1]; next } $1 in counted' "$1.counts" - | diff - <(sort "$1.counts")
}

# Every sample and branch of the first input is in exactly one class.
accounts_for_all() {
  jq -e '.inputs[0] | def sum(prefix): [to_entries[] | select(.key | startswith(prefix)).value] | add;
         .samples == sum("samples_") and .branches == sum("branches_") and .branches > 0' stats.json >/dev/null
}

# shellcheck shell=bash
# Bursts are stretches of the true trace, and serve path cloning and other tools. Indirect calls have their targets.
. "$(dirname "$0")/layout.sh"

# Prints the branches of a branch list on one line, with each visit to other code as one branch out and one back.
one_line() {
  awk -v plt="$(readelf -SW program | sed 's/.*\]//' | awk '$1 == ".plt" { print $3, $5 }')" '
    function number(hex,  i, sum) { for (i = 1; i <= length(hex); i++) sum = sum * 16 + index("0123456789abcdef", substr(hex, i, 1)) - 1; return sum }
    function known(address) { return address == "-" || (number(address) >= start && number(address) < end) ? 0 : address }
    BEGIN { split(plt, section); start = number(section[1]); end = start + number(section[2]) }
    NR > 1 && !/#/ && (known($1) known($2)) != "00" { printf " %s %s", known($1), known($2) }
    END { print " " }' program.trace
}

flags=('' -O0 '-Os -fno-pie -no-pie' '-O3 -fcf-protection')
for seed in 1 2 3 4; do
  awk -v seed=$seed -f "$here/random_program.awk" >program.c
  # shellcheck disable=SC2086 # a list of flags
  mapped program program.c ${flags[seed - 1]}
  traced program
  exits 0 record --binary program -o plain -- ./program
  exits 0 record --binary program --bursts -o recording -- ./program
  cmp stdout program.output
  grep -v '^t ' recording | cmp - plain
  one_line >truth
  awk 'NR == FNR { truth = $0; next } $1 == "t" { bursts++; if (!index(truth, substr($0, 2) " ")) { print; exit 1 } }
       END { if (bursts < 2) exit 1 }' truth recording || fail "seed $seed"
done

write_short_project
mapped program -g project/*.c
traced program
exits 0 record --binary program -o recording -- ./program
twice=$(nm program | awk '$3 == "twice" { sub(/^0+/, "", $1); print $1 }')
awk -v to="$twice" '$1 == "b" && $3 == to { print $2, $4 }' recording | sort >callers
awk -v to="$twice" '!/#/ && $2 == to { calls[$1]++ } END { for (from in calls) print from, calls[from] }' program.trace | sort | diff - callers
equal "$(wc -l <callers)" 2

crossing_paths '' >cross.c
echo 'int main(void) { for (unsigned i = 0; i < 20000000; i++) cross(i); }' >>cross.c
mapped cross -g cross.c
exits 0 record --binary cross -o recording --perf-script script -- ./cross
equal "$(grep -c '^t ' recording)" 8192
cloning=(--clone-paths --propeller_options 'path_profile_options { hot_cutoff_percentile: 0 icache_penalty_factor: 0 }')
layout 0 cross recording "${cloning[@]}"
has cc.txt '^p' '^g 0:20000000,'
layout 0 cross script "${cloning[@]}"
has cc.txt '^p'
equal "$(stat_of backward_ranges) $(stat_of stray_branches) $(stat_of ranges_not_in_a_function)" '0 0 0'
llvm-profgen-22 --binary=cross --perfscript=script --format=text --output=profile 2>warnings
has profile '^cross:[1-9]' '^main:[1-9]'
[[ ! -s warnings ]] || fail "$(cat warnings)"

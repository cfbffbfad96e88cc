# shellcheck shell=bash
# On seeded random programs, every jump inside a function has the count that callgrind gives it.
. "$(dirname "$0")/common.sh"

# Prints "FROM TO COUNT" for the taken jumps whose two ends are in one of the generated functions.
# callgrind does not see a jump to the next instruction as one.
within_functions() {
  awk 'function number(hex,  i, sum) {
         for (i = 1; i <= length(hex); i++) sum = sum * 16 + index("0123456789abcdef", substr(hex, i, 1)) - 1
         return sum
       }
       NR == FNR { if ($4 ~ /^(f[0-9]|main)$/) { start[$4] = number($1); end[$4] = number($1) + number($2) } next }
       { from = number($1); to = number($2)
         for (f in start) if (from >= start[f] && from < end[f] && to > start[f] && to < end[f] && to != from + 2)
           sum[$1 " " $2] += $3 }
       END { for (edge in sum) if (sum[edge]) printf "%s %d\n", edge, sum[edge] }' <(nm -S program) - | sort
}

flags=('' '-Os -fno-pie -no-pie' '-O3 -fcf-protection' '-O1 -fno-omit-frame-pointer' '-O0' '-mllvm -pgo-analysis-map=all')
for seed in $(seq 12); do
  awk -v seed="$seed" -f "$here/random_program.awk" >program.c
  # shellcheck disable=SC2086 # a list of flags
  mapped program program.c ${flags[seed % 6]}
  valgrind -q --tool=callgrind --collect-jumps=yes --dump-instr=yes --dump-line=no --compress-pos=no \
    --compress-strings=no --callgrind-out-file=callgrind ./program >expected
  awk '/^ob=/ { own = /\/program$/ }
       target != "" { print substr($1, 3), substr(target, 3), count; target = "" }
       own && /^(jump|jcnd)=/ { split(substr($1, 6), counts, "/"); count = counts[1]; target = $2 }' callgrind |
    within_functions >theirs

  exits 0 record --binary program -o recording -- ./program
  says ' 0 of [0-9]+ functions were left'
  cmp stdout expected
  awk '$1 == "b" { print $2, $3, $4 }' recording | within_functions >ours
  (($(wc -l <ours) > 5)) || fail "seed $seed has too few jumps to mean anything"
  diff theirs ours || fail "seed $seed"
done

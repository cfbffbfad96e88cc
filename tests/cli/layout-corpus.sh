# shellcheck shell=bash
# On a PostgreSQL recording, the edge counts are those of Google's converter and the layout scores no worse. Real
# recordings from hardware have as many entries as perf says.
. "$(dirname "$0")/layout.sh"

[[ -d ${TURBOPROP_CORPUS:-}/postgres ]] || skip "TURBOPROP_CORPUS does not name the corpus"
for name in postgres perf.data graph.txt peer_cc_profile.txt; do
  zstd -qd "$TURBOPROP_CORPUS/postgres/$name.zst" -o "$name"
done
expect postgres perf.data --threads 1
accounts_for_all
# One empty block is entered 90 times, and is seen to be left only 89 times.
edges | sed 's/^_bt_first 1103 116 90$/_bt_first 1103 116 89/' |
  diff - <(awk '$1 == "f" { name = $2 } $1 == "e" { print name, $2, $3, $4 }' graph.txt | sort)
same postgres perf.data --threads 5
perf script -f -i perf.data -F pid,brstack --show-mmap-events | same postgres -

score() {
  awk 'NR == FNR { if ($1 == "f") name = $2; else if (/^c/) { $0 = substr($0, 2); for (i = 1; i <= NF; i++) order[name, i] = $i; n[name] = NF }; next }
       $1 == "f" { name = $2; placed = 0 }
       $1 == "b" { size[name, $2] = $3 }
       $1 == "e" { if (!placed++) for (at = i = 0; ++i <= n[name]; at += size[name, order[name, i]]) start[name, order[name, i]] = at
                   d = start[name, $3] - start[name, $2] - size[name, $2]; near = d > 0 ? 1 - d / 1024 : 1 + d / 680
                   total += $4 * (d == 0 ? 10 : near > 0 ? near : 0) }
       END { printf "%.0f\n", total }' "$1" graph.txt
}
equal "$(score peer_cc_profile.txt)" 142522121
(($(score cc.txt) >= 142522121))

expect postgres perf.data --threads 1 --clone-paths --inter-procedural --repair-flow
(($(stat_of paths_cloned) > 0))
same postgres perf.data --threads 3 --clone-paths --inter-procedural --repair-flow

while read -r name samples entries; do
  layout 1 postgres "$TURBOPROP_CORPUS/perf-files/perf.data.$name"
  says "has $entries branch records in $samples samples"
done <<'END'
branch-4.14 13 416
branch_stack_hw_index 5 116
branch_stack_spec 8 128
callgraph_and_branch-3.8 1856 29696
END
layout 1 postgres "$TURBOPROP_CORPUS/perf-files/perf.data.piped.header_features_aligned-6.12"
says '9 samples and no branch records' 'perf record -b'

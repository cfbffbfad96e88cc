# shellcheck shell=bash
# From perf's own text of a PostgreSQL recording, the edge counts are those of Google's converter.
. "$(dirname "$0")/common.sh"

[[ -d ${TURBOPROP_CORPUS:-}/postgres ]] || skip "TURBOPROP_CORPUS does not name the corpus"
for name in postgres perf.data graph.txt; do
  zstd -qd "$TURBOPROP_CORPUS/postgres/$name.zst" -o "$name"
done
perf script -f -i perf.data -F pid,brstack --show-mmap-events |
  exits 0 layout --binary postgres --profile - --cc_profile cc.txt --ld_profile ld.txt
equal "$(grep -c '^f' cc.txt)" "$(grep -c '^f' graph.txt)"

awk 'NR == FNR { if ($1 == "f") name = $2; if ($1 == "e") theirs[name, $2, $3] = $4; next }
     $1 == "f" { name = $2 }
     $1 == "g" { for (i = 2; i <= NF; i++) { n = split($i, fields, "[:,]"); for (k = 3; k < n; k += 2) ours[name, fields[1], fields[k]] = fields[k + 1] } }
     END { for (edge in theirs) { total += theirs[edge]; if (ours[edge] == theirs[edge]) same += theirs[edge] }
           print same / total; exit !(same >= 0.999 * total) }' graph.txt cc.txt

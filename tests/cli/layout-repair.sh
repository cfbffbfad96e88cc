# shellcheck shell=bash
# Flow repair leaves exact counts as they are, and brings sampled ones into balance and closer to the truth.
. "$(dirname "$0")/layout.sh"

write_short_project
mapped app project/*.c
traced app
layout 0 app app.trace --repair-flow
has_true_counts app
equal "$(stat_of repaired_counts)" 0

# The sum, over the blocks of `step` that have edges both in and out, of the difference between the two.
imbalance() {
  edges | awk '$1 == "step" { out[$2] += $4; into[$3] += $4 }
               END { for (block in out) if (block in into) sum += (out[block] - into[block]) ^ 2; print sum + 0 }'
}
error() {
  edges | awk 'NR == FNR { left[$1, $2, $3] = $4; next } { left[$1, $2, $3] -= $4 }
               END { for (edge in left) sum += left[edge] ^ 2; print sum }' app.counts -
}
awk '!/#/ { print } NR % 7 == 0 { print "gap" }' app.trace >sampled
layout 0 app sampled
(($(imbalance) > 0))
before=$(error)
layout 0 app sampled --repair-flow
equal "$(imbalance)" 0
(($(error) < before))

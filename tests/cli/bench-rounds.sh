# shellcheck shell=bash
# bench rotates its commands, gives each a verdict, and stops on one that fails.
. "$(dirname "$0")/common.sh"

exits 0 bench --rounds 6 'echo a >>order' 'echo b >>order' 'echo c >>order'
equal "$(tr -d '\n' <order)" "abc""abc""bca""cab""cba""acb""bac"

exits 0 bench --rounds 6 --json result.json 'sleep 0.2' true 'sleep 0.6'
equal "$(jq -r '[.results[].verdict] | join(",")' result.json)" reference,faster,slower
equal "$(jq '.results | .[0].ratio == 1 and .[2].command == "sleep 0.6" and all(.low <= .ratio and .ratio <= .high)' result.json)" true
has stdout 'slower +sleep 0.6'

# The second command is the slower one in half of the rounds.
exits 0 bench --rounds 6 --json result.json 'sleep 0.15' 'if rm flag; then sleep 0.4; else touch flag; fi'
equal "$(jq -r '.results[1].verdict' result.json)" 'no difference'

exits 1 bench true 'echo broken >&2; exit 3'
says 'failed with status 3' broken
exits 2 bench true
exits 2 bench --rounds 2 true true

# An output that is a link, or a name for a descriptor, is written through.
ln -s result.json link.json
exits 0 bench --rounds 6 --json link.json --csv /dev/fd/1 true :
[[ -L link.json ]]
has result.json '"command": ":"'
has stdout '95% interval' '^workload,mode'

# shellcheck shell=bash
# --clone-paths copies a path through a join, and the stored layout does so again.
. "$(dirname "$0")/common.sh"

write_project
write_clonable_step
# shellcheck disable=SC2016 # turboprop sets the variable
optimize 0 --binary app --train ./app --clone-paths \
  --check '! cmp -s app "$TURBOPROP_BASELINE/app" && [ "$(./app)" = "$("$TURBOPROP_BASELINE/app")" ]'
has stdout 'The propeller stage ships'
paths=$(grep -c '^p' out/profiles/app/cc_profile.txt)
equal "$(jq '.stages[3].evidence.cloned_paths' out/report.json)" "$paths"
says "$paths path\(s\) are cloned"
exits 0 rebuild -C project --profiles out/profiles --out again
cmp out/bin/app again/bin/app

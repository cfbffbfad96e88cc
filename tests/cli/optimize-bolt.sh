# shellcheck shell=bash
# BOLT is timed as a rival, and ships only if it is measurably faster.
. "$(dirname "$0")/common.sh"

write_project
"$CLANG" project/*.c -o plain
optimize 0 --binary app --train ./app --bolt --check ./app
equal "$(jq -r '.shipped, .stages[].name' out/report.json | xargs)" 'propeller baseline pgo cspgo propeller bolt'
equal "$(jq '.stages[4].evidence.functions_profiled >= 4' out/report.json)" true

optimize 0 --binary app --train ./app --bolt --build 'make CFLAGS="-O2 -g"' \
  --cleanup 'if grep -q bolt.org.text app; then echo speed 2; else echo speed 1; fi'
has stdout 'The bolt stage ships'
equal "$(out/bin/app)" "$(./plain)"
lacks out/bin/app "$top"
exits 0 rebuild -C project --profiles out/profiles --out again
has again/bin/app bolt.org.text
equal "$(again/bin/app)" "$(./plain)"

optimize 0 --binary app --train ./app --bolt --check './app && ! grep -q bolt.org.text app'
has stdout 'The bolt stage failed the check' 'The propeller stage ships'

# Each process writes a whole profile. The training waits until most of those have been merged and removed.
cat >project/train <<'END'
for _ in $(seq 70); do ./app; done
until [ "$(find ../counters -name 'bolt-*' | wc -l)" -lt 32 ]; do sleep 0.1; done
END
optimize 0 --binary app --train 'sh train' --bench ./app --bolt
equal "$(awk '$5 == "step" && $6 == 0 { calls += $8 } END { print calls }' out/profiles/app/bolt.fdata)" $((70 * 20000))

# shellcheck shell=bash
# A variant ships if it wins twice and passes the check, and the stored profiles make it again.
. "$(dirname "$0")/common.sh"

write_project
write_clonable_step
cat >>project/step.c <<'END'
// The training never runs it, so only roomy code copies with vector moves.
__attribute__((used, retain)) void copy(char *to, const char *from) { __builtin_memcpy(to, from, 128); }
END
# Prints the speed that the test has set for the variant that is in place: a line for each run, the last for all others.
cat >project/speed <<'END'
./app >/dev/null || exit
variant=usual
for trial in cloning compact roomy; do
  [ "$(readelf -n app)" != "$(readelf -n ../trial-$trial/stages/propeller/app 2>&1)" ] || { variant=$trial && break; }
done
echo "tps $(head -n 1 "$SPEEDS/$variant")"
[ "$(wc -l <"$SPEEDS/$variant")" = 1 ] || sed -i 1d "$SPEEDS/$variant"
END
export SPEEDS=$top/speeds
mkdir speeds
echo 100 | tee speeds/usual >speeds/compact
tune() {
  optimize 0 --binary app --train ./app --work work --keep-work --tune-time 600 --bench "sh speed # $1" --metric 'tps (\d+)' "${@:2}"
}
kept() {
  equal "$(jq -r '[.trials[] | select(.kept).name] | join(" ")' out/report.json)" "$1"
}
rebuilds_the_same() {
  exits 0 rebuild -C project --profiles out/profiles --out again
  cmp out/bin/app again/bin/app
  equal "$(jq -c '[.fit.cspgo.function_share, .fit.propeller.function_share]' again/report.json)" '[1,1]'
}

echo 125 >speeds/cloning
echo 250 >speeds/roomy
tune 'both win'
kept 'cloning roomy'
equal "$(jq -c '[.trials[].ratio, .stages[3].ratio]' out/report.json)" '[0.8,null,0.5,0.4]'
says 'dropped: it changes nothing'
has stdout 'the roomy variant'
equal "$(jq -c '[.version, .code_size]' out/profiles/manifest.json)" '[2,"roomy"]'
equal "$(jq '.stages[3].evidence.cloned_paths' out/report.json)" "$(grep -c '^p' out/profiles/app/cc_profile.txt)"
objdump -d --disassemble=copy out/bin/app >roomy.s
has roomy.s movups
rebuilds_the_same

cp out/bin/app first
tune 'both win'
says 'trying roomy code: kept from the earlier run'
cmp first out/bin/app

# Cloning is lucky in the warm-up and the first six rounds only. Roomy code is fast, and wrong.
{ yes 200 | head -n 7 || true; echo 100; } >speeds/cloning
# shellcheck disable=SC2016 # for the check's shell
tune 'luck' --check '[ "$(sh speed)" != "tps 250" ]'
kept ''
says 'dropped: 1.000 .* in the second timing' 'dropped: it fails the check'
equal "$(jq -c '[.version, .code_size]' out/profiles/manifest.json)" '[1,null]'
equal "$(readelf -n out/bin/app)" "$(readelf -n work/stages/propeller/app)"
objdump -d --disassemble=copy out/bin/app >usual.s
lacks usual.s movups
lacks out/profiles/app/cc_profile.txt '^p'

# A trial that fails costs the run nothing.
echo 'none' >speeds/cloning
tune 'failure'
kept 'roomy'
says 'dropped: it failed'
has out/logs/trial-cloning.log 'finds no positive number'
rebuilds_the_same

tune 'no time' --tune-time 0.001
kept ''
says 'trying roomy code: left out'
optimize 2 --binary app --train ./app --tune-time 10m
says 'no number of seconds'

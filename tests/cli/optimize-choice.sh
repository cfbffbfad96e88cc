# shellcheck shell=bash
# The last stage ships, unless it fails the check or is measurably slower than an earlier one.
. "$(dirname "$0")/common.sh"

write_project
cat >project/stage <<'END'
for stage in baseline pgo cspgo propeller; do
  [ "$(readelf -n app)" != "$(readelf -n ../stages/$stage/app)" ] || found=$stage
done
./app >/dev/null && echo "$found"
END
# with_speeds BASELINE PGO CSPGO PROPELLER OPTION...
with_speeds() {
  local bench="case \$(sh stage) in baseline) echo tps $1;; pgo) echo tps $2;; cspgo) echo tps $3;; *) echo tps $4;; esac # <b>"
  shift 4
  optimize 0 --binary app --train ./app --work work --keep-work --bench "$bench" --metric 'tps (\d+)' "$@"
}
ships() {
  equal "$(jq -r .shipped out/report.json)" "$1"
  equal "$(readelf -n out/bin/app)" "$(readelf -n "work/stages/$1/app")"
}

with_speeds 100 200 250 400
ships propeller
equal "$(jq -c '[.stages[].ratio]' out/report.json)" '[1,0.5,0.4,0.25]'
has stdout '75.0% less time'
has out/report.html '&lt;b&gt;'
with_speeds 100 200 250 400 --metric-is-time
ships baseline
with_speeds 100 200 250 210
ships cspgo
has stdout 'propeller stage is measurably slower than cspgo'
# shellcheck disable=SC2016 # for the check's shell
with_speeds 100 200 250 400 --check 'test $(sh stage) != propeller'
ships cspgo
has stdout 'propeller stage failed the check'
# shellcheck disable=SC2016
optimize 1 --binary app --train ./app --work work --check 'test $(sh stage) = baseline'
says 'failed on every optimized stage'

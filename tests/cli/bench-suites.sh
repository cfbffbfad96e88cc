# shellcheck shell=bash
# A suite runs its matrix, results of several machines merge, and commands stay text in every table.
. "$(dirname "$0")/common.sh"

mkdir suite
printf '\xef\xbb\xbf' >suite/suite.ini
sed 's/$/\r/' >>suite/suite.ini <<'END'
; Two programs
skip = loop/b
[programs]
old = : ' #' && echo old  # a comment
new = echo new
[workloads]
plain = plain >>ran
loop = for i in 1; do {program} {mode} loop; done >>ran
[modes]
a = a
b = b
END
exits 0 bench --suite suite/suite.ini --rounds 6 --json suite.json
equal "$(sort -u suite/ran | xargs)" 'new a loop new a plain new b plain old a loop old a plain old b plain'
equal "$(jq -r '.results[] | select(.verdict == "reference") | "\(.workload)/\(.mode)/\(.program)"' suite.json | xargs)" \
  'plain/a/old plain/b/old loop/a/old'
exits 0 bench --suite suite/suite.ini --rounds 6 --only '*/b' --json part.json
equal "$(jq '.results | length' part.json)" 2
exits 0 bench --merge suite.json part.json --json merged.json
equal "$(jq -c '[.results[].machine_ratios | length]' merged.json)" '[1,1,2,2,1,1]'
exits 2 bench --suite suite/suite.ini --only nothing
echo '[program]' >>suite/suite.ini
exits 2 bench --suite suite/suite.ini
says 'unknown section .program.'

# machine FILE RATIO LOW HIGH: as the first release wrote it.
machine() {
  jq -n --arg command '=B "x" | <b>' "{rounds: 9, results: [{command: \"A\", ratio: 1, low: 1, high: 1, verdict: \"reference\"},
    {command: \$command, ratio: $2, low: $3, high: $4, verdict: \"faster\"}]}" >"$1"
}
machine 1.json 0.8 0.7 0.85
machine 2.json 0.9 0.88 0.92
machine 3.json 0.95 0.94 1.02
exits 0 bench --merge 1.json 2.json 3.json --json merged.json --csv table.csv --markdown table.md
equal "$(jq -c '.results[1] | [.ratio, .low, .high, .verdict]' merged.json)" '[0.9,0.7,1.02,"no difference"]'
has stdout 'up to 30.0% faster or 2.0% slower'
equal "$(python3 -c 'import csv; print(list(csv.DictReader(open("table.csv")))[1]["command"])')" "'"'=B "x" | <b>'
grep -qF '| =B "x" \| \<b\> | 0.900 |' table.md
jq '.results[0].command = "C"' 1.json >other.json
exits 1 bench --merge 1.json other.json
says 'another reference'
exits 2 bench --merge 1.json 2.json --json 1.json

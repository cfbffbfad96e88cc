# shellcheck shell=bash
# turboprop.ini works as editors save it, and the command line overrides it.
. "$(dirname "$0")/common.sh"

write_project
mv project 'my project'
printf '\xef\xbb\xbf; comment\r\n[optimize]\r\n# comment\r\n  Binary = "app"\r\ntrain=./app ; printf "a\\\\tb" # kept \r\nbench_rounds = 6\r\nout = result' \
  >'my project/turboprop.ini'
exits 0 optimize -C 'my project' --compiler "$CLANG"
equal "$(jq -r '.benchmark | "\(.command) \(.rounds) \(.is_training)"' 'my project/result/report.json')" \
  './app ; printf "a\\tb" # kept 6 true'
has stdout 'The benchmark is the training'

# The earlier result lies in the source folder, and is not copied.
(cd 'my project' && exits 0 optimize --compiler "$CLANG" --train 'test ! -e result && ./app' --bench-rounds 7)
equal "$(jq .benchmark.rounds 'my project/result/report.json')" 7

refused() {
  printf '%b' "$1" >'my project/turboprop.ini'
  exits 2 optimize -C 'my project'
  says "$2"
}
refused 'trian = ./app\n' 'unknown key .trian.'
refused 'binary = a\nbinary = b\n' 'sets .binary. twice'
refused 'train: ./app\n' 'key = value'
refused 'bench-rounds = many\n' 'bench-rounds'
refused '\xff\xfeb\0i\0' 'not UTF-8'

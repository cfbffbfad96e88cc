# shellcheck shell=bash
# What the benchmarks share. They work in build/bench, and make each input there once.
set -euo pipefail

root=$(realpath "$(dirname "$0")/..")
turboprop=$(realpath "${TURBOPROP:-$root/build/release/turboprop}")

# enter PACKAGE...
enter() {
  "$root/scripts/install-packages" dpkg-dev jq time "$@"
  mkdir -p "$root/build/bench"
  cd "$root/build/bench"
  ln -sf "$turboprop" turboprop
}

# made FILE COMMAND...: the command writes `part`, unless the file is there.
made() {
  if [[ ! -e $1 ]]; then
    echo "making $1" >&2
    rm -rf part
    "${@:2}"
    mv part "$1"
  fi
}

# SQLite's own benchmark program, with an address map: build_speedtest OUTPUT FLAG...
build_speedtest() {
  "$root/scripts/fetch-source" sqlite3 sqlite-source
  (cd sqlite-source && ./configure --disable-tcl && make sqlite3.c) >/dev/null
  clang-22 -O2 -w -fbasic-block-address-map -fuse-ld=lld -Wl,--build-id -Isqlite-source sqlite-source/{sqlite3.c,test/speedtest1.c} -lm -o "$@"
}

trace_sqlite() {
  "$root/tests/tools/trace.py" part - ./sqlite --size 1 --memdb >/dev/null
}

make_sqlite_trace() {
  made sqlite build_speedtest part
  made sqlite.trace trace_sqlite
}

# usage_of COMMAND: time and peak memory, of the middle one of three runs, or of $runs.
usage_of() {
  for _ in $(seq "${runs:-3}"); do
    start=$EPOCHREALTIME
    command time -f %M -o memory sh -c "$1" >bench.log 2>&1 || { tail bench.log >&2 && exit 1; }
    echo "$start $EPOCHREALTIME $(cat memory)"
  done | awk '{ printf "%.3f s, %.0f MiB\n", $2 - $1, $3 / 1024 }' | sort -n | sed -n "$((${runs:-3} / 2 + 1))p"
}

# ratios ROUNDS COMMAND NAME COMMAND [NAME COMMAND]...: each named command's time against the first's.
ratios() {
  local rounds=$1 commands=("$2") names=()
  for place in $(seq 3 2 $#); do
    names+=("${*:place:1}")
    commands+=("${*:place+1:1}")
  done
  ./turboprop bench --rounds "$rounds" --json result.json "${commands[@]}" >bench.log 2>&1 || { cat bench.log && false; }
  jq -r 'def r: . * 100 | round / 100; .results[1:] | to_entries[] |
         "  \($ARGS.positional[.key]) takes \(.value | "\(.ratio | r) [\(.low | r), \(.high | r)]") times as long"' result.json --args "${names[@]}"
}

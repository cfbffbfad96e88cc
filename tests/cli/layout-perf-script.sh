# shellcheck shell=bash
# perf script text gives the same layout in each form that perf and people save it in.
. "$(dirname "$0")/common.sh"

write_project
mapped 'my app' project/*.c
exits 0 record --binary 'my app' -o recording -- './my app'
read -r offset address size < <(readelf -lW 'my app' | awk '$1 == "LOAD" && /E/ { print $2, $3, $5 }')
base=0x55d0c0000000
mapping=$(printf '[%#x(%#x) @ %#x' $((base + (address & ~4095))) $((size + 8192)) $((offset & ~4095)))
id=$(readelf -n 'my app' | awk '/Build ID/ { print $3 }')

# One sample for each taken branch of the recording, from process $1, with $2 before the stack and $3 after
# each address.
samples() {
  while read -r kind from to _; do
    if [[ $kind == b ]]; then printf '%s %s %#x%s/%#x%s/P/-/-/0/COND/-\n' "$1" "${2:-}" $((base + 0x$from)) "${3:-}" $((base + 0x$to)) "${3:-}"; fi
  done <recording
}
mmap() {
  echo "  $1 PERF_RECORD_MMAP2 $1/$1: $mapping ${3:-fe:01 1234 0}]: r-xp ${2:-/gone/my app}"
}
convert() {
  exits "$1" layout --binary 'my app' --profile - --cc_profile cc.txt --ld_profile ld.txt
}

{ mmap 42 && samples 42; } >clean
convert 0 <clean
has cc.txt '^f step$' '^f mix$'
mv cc.txt expected
same() {
  convert 0
  cmp cc.txt expected
  rm cc.txt
}
{ printf '\xef\xbb\xbf# ========\n# captured on: today\n\n' && sed 's/$/\r/' clean; } | same
{ mmap 42 && samples '   app 42/43' '[001] 5.25: 4000 cycles:u: 55d0c0001000' '(/gone/my app)'; } | same
{ mmap 42 /gone/renamed "<$id>" && samples 42; } | same
cp 'my app' moved
{ mmap 42 "$top/moved" && samples 42; } | same
{ mmap 42 && echo ' 42 PERF_RECORD_FORK(50:50):(42:42)' && samples 50; } | same
{ cat clean && echo ' 42 PERF_RECORD_COMM exec: sh:42/42' && samples 42 && samples 77; } | same
{ mmap 42 | sed 's/^ *42 //' && samples 55d0c0001000; } | same
{ cat clean && printf ' 42 0x55d0c00'; } | same
says 'ends in the middle of a line'

{ mmap 42 && echo 42 && echo 42; } | convert 1
says '2 samples and no branch records' 'perf record -b'
samples 42 | convert 1
says --show-mmap-events
{ mmap 42 /gone/other && samples 42; } | convert 1
says 'none of the 1 mappings'
{ mmap 42 '/gone/my app' '<0123456789abcdef>' && samples 42; } | convert 1
says 'was rebuilt since'
{ mmap 42 && echo '42 0x10/0x20/P/-/-/0/'; } | convert 1
says 'none of the 1 branch records'
{ mmap 42 && echo '42 0x10/zz' && samples 42; } | convert 1
says 'standard input:2: '
[[ ! -e cc.txt ]]

# shellcheck shell=bash
# bench refuses instrumented code wherever it hides, reports other output, and can gate a CI run.
. "$(dirname "$0")/common.sh"

echo 'int work(int x) { return x > 5; }' >work.c
echo 'int work(int); int main(int argc, char **argv) { return work(argc); }' >main.c
echo '#include <dlfcn.h>
int main(int argc, char **argv) { return !dlopen(argv[1], RTLD_NOW); }' >loader.c
"$CLANG" main.c work.c -Wl,--emit-relocs -o plain
"$CLANG" loader.c -o loader
"$CLANG" -fprofile-generate -static -s main.c work.c -o by-clang
gcc -fprofile-generate -s main.c work.c -o by-gcc
gcc --coverage -s -shared -fPIC work.c -o 'by gcc.so'
llvm-bolt-22 plain -instrument -instrumentation-file="$top/bolt.fdata" -o by-bolt >/dev/null
llvm-strip-22 by-bolt
printf '#!/bin/sh\nenv -i ./by-gcc & wait\n' >script
chmod +x script
for command in ./by-clang ./by-bolt ./script './loader "./by gcc.so"'; do
  exits 1 bench --rounds 6 ./plain "$command"
  says 'runs .*/by.(clang|bolt|gcc).*which is instrumented'
done
exits 1 bench --rounds 6 ./by-clang ./plain
[[ ! -e bolt.fdata && -z $(find . -name '*.profraw') ]]
# Neither turboprop itself nor a command that cannot be traced is refused.
exits 0 bench --rounds 6 "$TURBOPROP --version" 'strace -o /dev/null true || gdb -q -batch -ex run true'

exits 0 bench --rounds 6 --json result.json 'echo a' 'echo a' 'echo b'
equal "$(jq -c '[.results[].output_differs]' result.json)" '[false,false,true]'
has stdout 'echo b: its output differs'
exits 1 bench --rounds 6 --fail-if-output-differs 'echo a' 'echo b'
exits 1 bench --rounds 6 --fail-if-slower 10% true 'sleep 0.1'
says 'slower than --fail-if-slower'
exits 0 bench --rounds 6 --fail-if-slower 0 --fail-unless-faster 'sleep 0.1' true
exits 1 bench --rounds 6 --fail-unless-faster true 'sleep 0.1'

processor=$(taskset -cp $$ | grep -oE '[0-9]+$')
exits 0 bench --rounds 6 --warmup 2 --prepare 'touch ready; echo >>prepared' --pin "$processor" --cpu-time --json result.json \
  'rm ready && nproc >>processors' 'rm ready && python3 -c "bytearray(b\"x\") * (200 << 20)"'
equal "$(wc -l <prepared) $(sort -u processors)" '16 1'
equal "$(jq '.results | .[1].peak_bytes > 200e6 and .[0].peak_bytes < 200e6 and .[1].verdict == "slower" and
  (.[1].counters.page_faults // 1e9) > (.[0].counters.page_faults // 0)' result.json)" true
exits 2 bench --pin 0-1000 true true
exits 2 bench --precision much true true

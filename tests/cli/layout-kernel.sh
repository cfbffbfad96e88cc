# shellcheck shell=bash
# One object gives the same counts in a program, in a relocated kernel, in a module and by itself.
. "$(dirname "$0")/layout.sh"

write_short_project
compile() {
  "$CLANG" -O2 -c -fno-pic -mcmodel=kernel -fbasic-block-address-map project/step.c "$@"
}
compile -o step.o
"$CLANG" -O2 -no-pie -fuse-ld=lld project/main.c step.o -o app
traced app
converted cut_list app cut.txt
layout 0 app cut.txt
edges >expected
has expected '^step ' '^mix '

echo '.zero 4096; .globl _stext; _stext: .zero 320' | "$CLANG" -c -x assembler - -o head.o
ld.lld-22 head.o step.o -o vmlinux --build-id --image-base=0xffffffff81000000 --unresolved-symbols=ignore-all -e _stext
"$tools/scenarios.py" kernel app app.trace vmlinux "$(size -A step.o | awk '$1 == ".text" { print $2 }')"
layout 0 vmlinux kernel.data
edges | diff - expected
perf script -f -i kernel.data -F pid,brstack --show-mmap-events | layout 0 vmlinux -
edges | diff - expected

for flags in '' -ffunction-sections '-ffunction-sections -Wa,--crel,--allow-experimental-crel'; do
  # shellcheck disable=SC2086 # a list of flags
  compile $flags -o part.o
  ld.lld-22 -r part.o -o my-module.ko
  for file in module.data loaded-module.data; do
    layout 0 my-module.ko $file
    edges | diff - expected
  done
done
layout 1 my-module.ko kernel.data
says 'none of the 2 mappings'

# An object's addresses count from the start of its code.
start=$((0x$(nm app | awk '$3 == "step" { print $1 }')))
while read -r from to; do
  if [[ $from == 0x* ]]; then printf '%x %x\n' $((from - start)) $((to - start)); else echo "$from $to"; fi
done <cut.txt >offsets.txt
layout 0 step.o offsets.txt
edges | diff - expected

# shellcheck shell=bash
# One object gives the same counts in a program, in a relocated kernel, in a module and by itself.
. "$(dirname "$0")/layout.sh"

write_short_project
echo '.zero 4096; .globl _stext; _stext: .zero 320' | "$CLANG" -c -x assembler - -o head.o
same_edges() {
  layout 0 "$@"
  edges | diff - expected
}

for flags in '-ffunction-sections -Wa,--crel,--allow-experimental-crel' -ffunction-sections ''; do
  # shellcheck disable=SC2086 # a list of flags
  "$CLANG" -O2 -c -fno-pic -mcmodel=kernel -fbasic-block-address-map $flags project/step.c
  "$CLANG" -O2 -no-pie -fuse-ld=lld project/main.c step.o -o app
  traced app
  converted cut_list app cut.txt
  layout 0 app cut.txt
  edges >expected
  has expected '^step ' '^mix '

  ld.lld-22 head.o step.o -o vmlinux --build-id --image-base=0xffffffff81000000 --unresolved-symbols=ignore-all -e _stext
  ld.lld-22 -r step.o -o my-module.ko
  "$tools/scenarios.py" kernel app app.trace vmlinux
  same_edges vmlinux kernel.data
  perf script -f -i kernel.data -F pid,brstack --show-mmap-events | same_edges vmlinux -
  same_edges my-module.ko module.data
  same_edges my-module.ko loaded-module.data
done
layout 1 my-module.ko kernel.data
says 'none of the 2 mappings'

# An object's addresses count from the start of its code.
start=$((0x$(nm app | awk '$3 == "step" { print $1 }') - 0x$(nm step.o | awk '$3 == "step" { print $1 }')))
while read -r from to; do
  if [[ $from == 0x* ]]; then printf '%x %x\n' $((from - start)) $((to - start)); else echo "$from $to"; fi
done <cut.txt >offsets.txt
same_edges step.o offsets.txt

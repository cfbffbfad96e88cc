# shellcheck shell=bash
# Every version and feature of the address map gives the same layout, and one that is not known an error.
. "$(dirname "$0")/layout.sh"

made_up() {
  "$tools/synthetic.py" made-up 3 12 1 "$@"
}
made_up 0 0
expect made-up made-up.profile --llvm-version 22
for form in '1 0' '2 0' '2 0x1' '2 0x2' '2 0x4' '2 0xf' '3 0x20' '4 0x60' '5 0x10' '5 0x84' '5 0xff'; do
  # shellcheck disable=SC2086 # two arguments
  made_up $form
  same made-up made-up.profile --llvm-version 22
done
layout 0 made-up made-up.profile --llvm-version 22 --propeller_options 'write_bb_hash: true'
has cc.txt '^h 0:abc000 1:abc001 .* 11:abc00b$'
made_up 6 0
layout 1 made-up made-up.profile
says 'version 6'
made_up 5 0x100
layout 1 made-up made-up.profile
says 'feature bit 8'

write_short_project
mapped app project/*.c
traced app
expect app app.trace
for flags in '-Wl,--compress-sections=.llvm_bb_addr_map=zstd' '-Wl,--compress-sections=.llvm_bb_addr_map=zlib' \
  '-mllvm -pgo-analysis-map=all -mllvm -emit-bb-hash'; do
  # shellcheck disable=SC2086 # a list of flags
  mapped other -B/usr/lib/llvm-22/bin $flags project/*.c
  same other app.trace
done
layout 1 app app.trace --propeller_options 'write_bb_hash: true'
says -emit-bb-hash

# LLVM matches the hashes, and splits by the counts alone.
layout 0 other app.trace --propeller_options 'write_bb_hash: true'
mapped inferred -Werror -ffunction-sections -fbasic-block-sections=list=cc.txt -mllvm -basic-block-section-match-infer project/*.c
nm inferred >symbols
has symbols ' step\.cold$'

# A binary that is already split gives the counts of the one that is not.
layout 0 app app.trace
edges >unsplit
mapped split -ffunction-sections -fbasic-block-sections=list=cc.txt project/*.c
traced split
layout 0 split split.trace
edges | diff - unsplit
traced split 5 2>/dev/null
layout 0 split split.trace
has_true_counts split

printf '\x3c' | dd of=app bs=1 seek=32 conv=notrunc status=none
layout 1 app app.trace
says 'headers are damaged'

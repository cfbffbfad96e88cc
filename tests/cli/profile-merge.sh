# shellcheck shell=bash
# Profiles are added with their weights, and what llvm-profdata would take in silence is named or refused.
. "$(dirname "$0")/common.sh"

write_project
"$CLANG" -O2 -fprofile-generate project/*.c -o ir
"$CLANG" -O2 -fprofile-instr-generate project/*.c -o frontend
for name in a b c; do LLVM_PROFILE_FILE="counts, raw/$name.profraw" ./ir >/dev/null; done
LLVM_PROFILE_FILE=frontend.profraw ./frontend >/dev/null
total() {
  llvm-profdata-22 show --detailed-summary "$1" | sed -n 's/^Total count: //p' | head -n 1
}
one=$(total 'counts, raw/a.profraw')

exits 0 profile merge -o sum.profdata '3,counts, raw/a.profraw' 'counts, raw/b.profraw'
equal "$(total sum.profdata)" $((4 * one))
exits 0 profile merge -o sum.profdata 0.5,sum.profdata '0.1,counts, raw/a.profraw'
equal "$(total sum.profdata)" $((21 * one))

truncate -s 300 'counts, raw/c.profraw'
: >'counts, raw/d.profraw'
for _ in 1 2; do
  exits 0 profile merge -o 'counts, raw/sum.profdata' 'counts, raw'
  equal "$(total 'counts, raw/sum.profdata')" $((2 * one))
done
says 'left out: .*c.profraw' 'left out: .*d.profraw is empty'
has stdout '2 damaged'

before=$(md5sum sum.profdata)
exits 1 profile merge -o sum.profdata frontend.profraw 'counts, raw/a.profraw'
says 'is a frontend profile'
exits 1 profile merge -o sum.profdata 'counts, raw/d.profraw'
says 'none of the 1 profile'
printf ':ir\nmain\n# Func Hash:\n1\n1\n0\n' >zero.txt
exits 1 profile merge -o sum.profdata zero.txt
says 'every count'
exits 1 profile merge -o sum.profdata project
says 'holds no profile'
equal "$(md5sum sum.profdata*)" "$before"
exits 2 profile
exits 2 profile mix

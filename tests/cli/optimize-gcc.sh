# shellcheck shell=bash
# With GCC there is PGO and LTO, with their proofs, and the stored counts work in another folder.
. "$(dirname "$0")/common.sh"

write_project
mkdir project/include
echo 'static __attribute__((noinline)) int half(int x) { return x > 9 ? x / 2 : x; }' >project/include/half.h
sed -i '1i #include "half.h"\n#include <unistd.h>' project/main.c
sed -i 's/^  printf.*/  printf("%u\\n", half(state));\n  fflush(stdout);\n  _exit(0);/' project/main.c
cat >project/Makefile <<'END'
CFLAGS = -O2 -g -Werror -I$(CURDIR)/include
app: main.c libstep.a; cc $(CFLAGS) -o $(CURDIR)/$@ $^
libstep.a: step.o; ar rc $@ $^ && ranlib $@
END
CLANG=gcc optimize 0 --binary app --train ./app --check ./app
has stdout 'layout needs clang' 'The pgo stage ships'
equal "$(jq -c '[.stages[].name, (.stages[1].evidence | .functions_trained, .functions_reached)]' out/report.json)" \
  '["baseline","pgo",5,5]'
lacks out/bin/app "$top"
has out/bin/app '<artificial>'

cp -R project elsewhere
exits 0 rebuild -C elsewhere --profiles out/profiles --out again --work "$top/w"
cmp out/bin/app again/bin/app
exits 0 profile merge -o merged 2,out/profiles out/profiles
equal "$(gcov_total merged/step.gcda)" $((3 * $(gcov_total out/profiles/gcda/step.gcda)))
sed -i 's/^KEEP unsigned mix(unsigned x) {/& if (x == 12345) return puts("");/' elsewhere/step.c
exits 0 rebuild -C elsewhere --profiles merged --binary app --out again
has stdout '4 of 5 functions' 'missed .*function [0-9]+ of step'
make -sC project
equal "$(out/bin/app)" "$(project/app)"
rm project/{app,*.[oa]}

cat >gcc <<'END'
#!/bin/bash
for word; do [[ $word == "$DROPPED"* ]] || words+=("$word"); done
exec /usr/bin/gcc "${words[@]}"
END
chmod +x gcc
sabotaged() {
  rm -rf tmp/*
  DROPPED=$1 CLANG=$top/gcc optimize 1 --binary app --train ./app
  says "$2"
}
sabotaged -fprofile-generate 'has no counters|ran none of its compiled code'
sabotaged -fprofile-use 'reached 0 of the 5 functions'
sabotaged -flto 'compiled without -flto'

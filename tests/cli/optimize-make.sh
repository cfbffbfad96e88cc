# shellcheck shell=bash
# A stubborn Makefile is optimized, and its probes and tools see no profile flag.
. "$(dirname "$0")/common.sh"

write_project
cat >project/Makefile <<'END'
override CC = /usr/bin/gcc
override CFLAGS = -O2 -Wall -Werror -Wno-maybe-uninitialized -flto
app: main.o libstep.a table.c twin/step.o
	$(CC) $(CFLAGS) -s -Wl,--version-script=versions -o $(CURDIR)/linked main.o table.c twin/step.o -L. -lstep && mv linked app && rm main.o libstep.a
libstep.a: step.o
	ar rc $@ $^ && ranlib $@
table.c: generator.c libstep.a
	./probe
	gcc -o generator generator.c libstep.a && ./generator >$@
END
echo 'V1 { global: step; absent; };' >project/versions
cat >project/probe <<END
#!/bin/sh
echo 'int main(void) { return 0; }' >conftest.c
cc -Werror -### -c conftest.c 2>>$top/probes && cc -Werror conftest.c -o conftest && ./conftest
END
chmod +x project/probe
cat >project/generator.c <<'END'
#include <stdio.h>
unsigned step(unsigned state, int rare);
int main(void) { printf("unsigned table = %uu;\n", step(1, 0)); }
END
# Another static function called `mix`, in another file called step.c.
mkdir project/twin
cat >project/twin/step.c <<'END'
volatile int seen;
static __attribute__((noinline)) void mix(void) { if (seen) seen = 9; }
__attribute__((constructor)) static void start(void) { mix(); }
END
# The other release's tools come first in PATH.
mkdir decoys
for tool in llvm-profdata llvm-ar ld.lld; do ln -s /bin/false "decoys/$tool"; done

before=$(fingerprint project)
PATH=$top/decoys:$PATH optimize 0 --binary app --train ./app --bench './app 9' --check './app | grep -q .'
equal "$(fingerprint project)" "$before"
equal "$(ls tmp)" ""
equal "$(grep -c -- -cc1 probes)" 3
lacks probes 'fprofile|flto'
has stdout '^propeller ' 'The propeller stage ships'

equal "$(jq -r '.shipped, (.stages[].name)' out/report.json | xargs)" 'propeller baseline pgo cspgo propeller'
equal "$(jq '.stages | (.[1:3] | all(.evidence | .function_share == 1 and .count_share == 1 and .functions_trained >= 4))
  and (.[3].evidence | .hot_functions >= 4 and .blocks_as_asked == .hot_functions and .placed_as_asked == .hot_functions)' \
  out/report.json)" true
equal "$(jq -r .shipped out/profiles/manifest.json)" propeller
has out/logs/pgo.log 'gcc -o generator'
has out/report.html 'app 9'

make -sC project
equal "$(out/bin/app 5 2>&1)" "$(project/app 5 2>&1)"
readelf -SW out/bin/app >sections
lacks sections 'symtab|bb_addr_map|llvm_prf|command\.line'
lacks out/bin/app "$top"
for tool in strip llvm-strip-22 eu-strip; do
  "$tool" -o stripped out/bin/app
  equal "$(./stripped)" "$(project/app)"
done

# shellcheck shell=bash
# A portable profile gives every stage on this machine, and PGO with ThinLTO on other targets.
. "$(dirname "$0")/common.sh"

write_project
cat >project/Makefile <<'END'
CFLAGS = -O2 -Werror
CC_FOR_BUILD ?= cc
app: main.o step.o table.c; cc -o app $^
table.c: generator.c; $(CC_FOR_BUILD) -o generator $< && ./generator >$@
END
printf '#include <stdio.h>\nint main(void) { return puts("int table;") < 0; }\n' >project/generator.c
expected=$("$CLANG" project/{main,step}.c -o plain && ./plain)

optimize 0 --binary app --train ./app --portable
equal "$(jq -c '[.shipped, .stages[1,2].evidence.function_share]' out/report.json)" '["propeller",1,1]'
llvm-profdata-22 show --all-functions --ic-targets out/profiles/pgo.profdata >shown
has shown Front-end 'step.c:twice, +[1-9]'
exits 0 rebuild -C project --profiles out --out again
cmp out/bin/app again/bin/app

arm='qemu-aarch64 -L /usr/aarch64-linux-gnu'
exits 0 rebuild -C project --profiles out --out arm --target aarch64-linux-gnu --check "$arm ./app"
says '100.00% of the counts fit' 'reached 4 of the 4 functions'
equal "$($arm arm/bin/app)" "$expected"

printf 'cmake_minimum_required(VERSION 3.20)\nproject(app C)\nadd_executable(app main.c step.c)\n' >project/CMakeLists.txt
echo 'install = false' >project/turboprop.ini
exits 0 rebuild -C project --profiles out/profiles/pgo.profdata --binary build/app --out arm --target aarch64-linux-gnu
equal "$($arm arm/bin/app)" "$expected"
rm project/CMakeLists.txt project/turboprop.ini

if [[ -d /usr/x86_64-w64-mingw32 ]]; then
  exits 0 rebuild -C project --profiles out --out windows --target x86_64-w64-mingw32
  says 'reached 4 of the 4 functions'
  has <(file windows/bin/app.exe) PE32
fi

# shellcheck disable=SC2016 # for the wrapper's shell
printf '#!/bin/bash\nexec %s "${@/-fprofile-use=*/-w}"\n' "$CLANG" >compiler
chmod +x compiler
exits 1 rebuild -C project --profiles out --out arm --target aarch64-linux-gnu --compiler "$top/compiler"
says 'reached 0 of the 4 functions'
optimize 0 --binary app --train ./app
exits 1 rebuild -C project --profiles out --out arm --target aarch64-linux-gnu
says 'is an IR profile'

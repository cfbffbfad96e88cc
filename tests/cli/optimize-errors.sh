# shellcheck shell=bash
# A failure shows the command, its log and the cure, and changes neither the source nor an earlier result.
. "$(dirname "$0")/common.sh"

write_project
optimize 0 --binary app --train ./app
echo mine >out/bin/notes
source_before=$(fingerprint project)
out_before=$(fingerprint out)

optimize 1 --binary app --train ./app --build 'echo no compiler today; exit 4'
says 'the build failed with status 4' 'command: echo no' '\| no compiler today' --build
optimize 1 --binary app --train './app; echo out of data >&2; false'
says 'the --train command failed with status 1' '\| out of data' 'resumes'
optimize 1 --binary app --train ./app --check './app | grep 12345678901'
says 'the --check command failed, on the baseline too' 'command: ./app'
optimize 1 --binary app --train ./app --prepare 'exit 5'
says 'the --prepare command failed with status 5'
optimize 1 --binary app --train ./app --metric 'tps (\d+)'
says 'finds no positive number'
optimize 1 --binary bin/app --train ./app
says 'did not make bin/app. It linked: app'
optimize 1 --binary ../app --train ./app
says 'not a file inside'
optimize 1 --binary Makefile --train ./app
says 'not an ELF file'
optimize 1 --binary app --train ./app --build 'make && echo payload >>app'
says 'adds to app after linking'
optimize 1 --binary app --train ./app --build 'cc -O2 -fprofile-generate *.c -o app'
says 'is instrumented'
# shellcheck disable=SC2016 # for the build's shell
optimize 1 --binary app --train ./app --build 'echo "char data[] = \"$PWD/data\";" >>main.c && make'
says 'path of the scratch folder' '/tree/data' --allow-scratch-path
optimize 1 --binary app --train ./app --work project/../out/..
says 'cannot hold the source'
mkdir precious && touch precious/file
optimize 1 --binary app --train ./app --work precious
says 'holds other files'
[[ -e precious/file ]]

optimize 1 --binary app --train ./app --compiler clang-99
says 'clang-99 was not found' 'apt-get install clang-22'
mkdir bare
cat >bare/clang <<END
#!/bin/sh
[ "\$1" != -print-prog-name=llvm-profdata ] || exec echo llvm-profdata
exec $(command -v "$CLANG") "\$@"
END
chmod +x bare/clang
PATH=$top/bare "$TURBOPROP" optimize -C project --out out --binary app --train ./app 2>stderr || equal $? 1
says 'has no llvm-profdata' 'apt-get install llvm-22'

equal "$(fingerprint project)" "$source_before"
equal "$(fingerprint out)" "$out_before"

# A new result replaces the earlier one, and only that.
optimize 0 --build 'make && mv app other' --binary other --train ./other
equal "$(cd out/bin && echo *)" 'notes other'

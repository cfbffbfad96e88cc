# shellcheck shell=bash
# Objects from an earlier build are never linked, in or out of git, unless they are declared prebuilt.
. "$(dirname "$0")/common.sh"

write_project
make -sC project CC=gcc
optimize 0 --binary app --train ./app
equal "$(out/bin/app)" "$(project/app)"
says 'reached 4 of the 4 functions'

git init -q project
printf '*.o\napp\n*.data\nresult/\n' >project/.gitignore
touch 'project/in put.data' project/untracked
optimize 0 --binary app --train 'test ! -e "in put.data" && test -e untracked && ./app'
optimize 0 --binary app --train 'test -e "in put.data" && ./app' --include 'in put.data'

rm -r project/.git project/step.c
optimize 1 --binary app --train ./app
says 'step.o is linked into app' --prebuilt
optimize 0 --binary app --train ./app --prebuilt step.o
equal "$(out/bin/app)" "$(project/app)"

before=$(fingerprint project)
optimize 1 --binary app --train ./app --build "make -B -C $top/project main.o"
says 'in your own tree'
equal "$(fingerprint project)" "$before"

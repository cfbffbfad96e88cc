# shellcheck shell=bash
# Two programs and the library that they share are optimized in one run.
. "$(dirname "$0")/common.sh"

write_project
sed 's/20000/7000/' project/main.c >project/other.c
cat >project/Makefile <<'END'
CFLAGS = -O2 -fPIC
all: app other
libstep.so: step.o; cc -shared -o $@ step.o
app: main.o libstep.so; cc -o $@ main.o -L. -lstep '-Wl,-rpath,$$ORIGIN'
other: other.o libstep.so; cc -o $@ other.o -L. -lstep '-Wl,-rpath,$$ORIGIN'
END
optimize 0 --binary app other --train './app && ./other'
has out/profiles/libstep.so/cc_profile.txt '^g 0:27000,'
for name in app other; do has out/profiles/$name/cc_profile.txt '^f main$'; done
make -sC project
equal "$(out/bin/app) $(out/bin/other)" "$(project/app) $(project/other)"

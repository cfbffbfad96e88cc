# shellcheck shell=bash
# Meson, Ninja and libtool projects, with the things that real builds have, need no edit.
. "$(dirname "$0")/common.sh"

fresh() {
  rm -rf project out
  write_project
  printf '#include <stdio.h>\n#include <stdlib.h>\n' >project/common.h
  printf '.globl seven\n.text\nseven: mov $%d, %%eax\nret\n.section .note.GNU-stack,"",@progbits\n' 7 >project/seven.S
}
fresh
expected=$("$CLANG" project/*.c -o plain && ./plain)
all_reached() {
  equal "$(jq '.stages[1].evidence | .function_share == 1 and .functions_trained >= 4' out/report.json)" true
  equal "$(out/bin/app)" "$expected"
}

# Thin archives and a precompiled header, behind ccache.
mkdir project/pch && mv project/common.h project/pch
cat >project/meson.build <<'END'
project('app', 'c', default_options: ['werror=true'])
step = static_library('step', 'step.c', c_pch: 'pch/common.h')
executable('app', 'main.c', 'seven.S', link_with: step, install: true)
END
export CCACHE_DIR=$top/ccache
for CLANG in gcc clang-22; do
  CC='ccache cc' optimize 0 --binary build/app --train build/app --install "meson install -C build --destdir $top/meson"
  all_reached
  cmp out/bin/app meson/usr/local/bin/app
done
says 'code was generated for 2 of 2 modules'

# Response files, no -O, and an install that rewrites the search path.
fresh
cat >project/CMakeLists.txt <<'END'
cmake_minimum_required(VERSION 3.20)
project(app C ASM)
add_library(step SHARED step.c seven.S)
target_precompile_headers(step PRIVATE $<$<COMPILE_LANGUAGE:C>:${CMAKE_SOURCE_DIR}/common.h>)
add_library(archive STATIC step.c)
add_executable(app main.c)
target_link_libraries(app step)
install(TARGETS app step archive)
END
optimize 0 --binary build/app --train build/app --install "cmake --install build --prefix $top/prefix" \
  --build 'CMAKE_NINJA_FORCE_RESPONSE_FILE=1 cmake -G Ninja -B build -DCMAKE_C_COMPILER_LAUNCHER=ccache && ninja -C build'
all_reached
equal "$(prefix/bin/app)" "$expected"
has prefix/lib/libstep.so 'step\.cold'
lacks prefix/bin/app "$top|///"
gcc project/main.c prefix/lib/libarchive.a

# A source in a response file, a partial link, and an install that links again.
fresh
echo '-O2 -c "step.c" -o step.o' >project/step.rsp
printf 'app: main.o\n\tcc @step.rsp && cc -c seven.S && ld -r step.o seven.o -o part.o && cc main.o part.o -o app\n' >project/Makefile
optimize 1 --binary app --train ./app --install 'make -B'
says 'linked app again'
all_reached

fresh
rm project/Makefile
cat >project/configure.ac <<'END'
AC_INIT([app], [1])
AM_INIT_AUTOMAKE([foreign no-dependencies])
LT_INIT
AC_CONFIG_FILES([Makefile])
AC_OUTPUT
END
printf 'lib_LTLIBRARIES = libstep.la\nlibstep_la_SOURCES = step.c\nbin_PROGRAMS = app\napp_SOURCES = main.c\napp_LDADD = libstep.la\n' \
  >project/Makefile.am
# As in a checkout, git ignores the configure script.
(cd project && git init -q && git add . && echo '*' >.git/info/exclude && touch configure)
optimize 0 --binary app --train ./app --check ./app
all_reached
[[ -f out/lib/libstep.so.0 ]]

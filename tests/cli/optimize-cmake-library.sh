# shellcheck shell=bash
# A built CMake tree with shared libraries gives a result that runs without it or the scratch folder.
. "$(dirname "$0")/common.sh"

write_project
rm project/Makefile
echo 'int idle(void) { return 1; }' >project/idle.c
echo 'int vendored(void) { return 0; }' >vendored.c
gcc -shared -fPIC -o project/libvendored.so vendored.c
echo 'int idle(void), vendored(void); int (*volatile used[])(void) = {idle, vendored}; const char *file = __FILE__;' >>project/main.c
cat >project/CMakeLists.txt <<'END'
cmake_minimum_required(VERSION 3.20)
set(CMAKE_C_COMPILER /usr/bin/cc)
project(app C)
set(CMAKE_C_FLAGS_RELEASE "-O3 -g")
include(CheckCCompilerFlag)
check_c_compiler_flag("-Werror -fno-common" PROBE_WORKS)
if(NOT PROBE_WORKS)
  message(FATAL_ERROR "the probe was disturbed")
endif()
find_library(MATH m REQUIRED)
add_library(step SHARED step.c)
set_target_properties(step PROPERTIES VERSION 1.2 SOVERSION 1)
add_library(idle SHARED idle.c)
add_executable(app main.c)
target_link_libraries(app step idle ${CMAKE_SOURCE_DIR}/libvendored.so)
END
cmake -S project -B project/build >/dev/null
cmake --build project/build >/dev/null
expected=$(project/build/app)
mkdir project/data
ln -s "$top/project/data" project/absolute

before=$(fingerprint project)
optimize 0 --binary build/app --train 'build/app >absolute/written' --check 'make -C build && build/app'
equal "$(fingerprint project)" "$before"
equal "$(ls tmp)" ""
equal "$(cd out && echo bin/* lib/*)" 'bin/app lib/libidle.so lib/libstep.so.1 lib/libvendored.so'
has out/profiles/libstep.so.1/ld_profile.txt '^step\.cold$'
for file in out/bin/* out/lib/*; do lacks "$file" "$top/tmp"; done

# The scratch path leaves no trace, not even in a hash.
mv out first
optimize 0 --binary build/app --train 'build/app >absolute/written' --work elsewhere/deeper
cmp first/lib/libstep.so.1 out/lib/libstep.so.1

rm -r project
equal "$(cd / && env -i "$top/first/bin/app")" "$expected"

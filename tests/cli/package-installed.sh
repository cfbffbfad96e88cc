# shellcheck shell=bash
# The .deb has a program that works by itself, manual pages, completion, and the package for CMake.
. "$(dirname "$0")/common.sh"

cpack --config "$(dirname "$TURBOPROP")/CPackConfig.cmake" >/dev/null
dpkg-deb --field turboprop_*.deb Depends >depends
has depends libzydis clang-22
dpkg-deb --extract turboprop_*.deb root
TURBOPROP=$top/root/usr/bin/turboprop
write_project
optimize 0 --binary app --train ./app

for page in root/usr/share/man/man1/*; do
  man --warnings -l "$page" 2>warnings >>manual
  equal "$(cat warnings)" ''
done
lacks manual '^ *&'
has manual 'turboprop-profile-merge - add up' '--min-fit=PERCENT' 'turboprop rebuild --profiles profiles$'

completed() {
  COMP_WORDS=("$TURBOPROP" "$@") COMP_CWORD=$#
  _turboprop
  echo "${COMPREPLY[*]}"
}
# shellcheck source=../../packaging/completion.bash
. root/usr/share/bash-completion/completions/turboprop
equal "$(completed reb) $(completed profile m) $(completed profile check --min) $(completed optimize --lto t)" \
  'rebuild merge --min-fit thin'

cat >project/CMakeLists.txt <<'END'
cmake_minimum_required(VERSION 3.20)
project(app C)
find_package(Turboprop REQUIRED)
add_executable(app main.c)
turboprop_optimize(app PROFILE app.profdata TRAIN app)
add_library(step STATIC step.c)
target_link_libraries(app PRIVATE step)
END
configure() {
  CC=$CLANG cmake -S "$1" -B "$2" -G "$3" -DCMAKE_BUILD_TYPE=Release -DCMAKE_PREFIX_PATH="$top/root/usr" >log 2>&1
}
configure project build Ninja
has log 'without PGO until'
cmake --build build --target app-train >log
cmake --build build --verbose >log
has log 'fprofile-use.*step\.c' 'flto=thin -fuse-ld=lld'
lacks log warning
equal "$(build/app)" "$(out/bin/app)"

cp -R project 'moved project'
configure 'moved project' moved 'Unix Makefiles'
cmake --build moved --target app-check-profile >log
has log '100.0% fits, and 4 of 4'
exits 0 profile merge -o 'moved project/app.profdata' 2,project/app.profdata
cmake --build moved >log
has log 'Building.*step\.c' 'Building.*main\.c'
sed -i 's/^KEEP unsigned mix(unsigned x) {/& if (x == 12345) return puts("");/' 'moved project/step.c'
cmake --build moved --target app-check-profile >log 2>&1
has log 'warning: .*mix' 'missed .*step.c;mix'

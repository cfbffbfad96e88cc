# shellcheck shell=bash
# The bootstrap's launcher precompiles LLVM's usual headers, and compiles without them what they would disturb.
. "$(dirname "$0")/common.sh"

precompiled=$here/../../recipes/clang/precompiled
mkdir -p include/llvm/{ADT,Support} llvm/lib/Object
sed -n 's/^#include "\(.*\)"/include\/\1/p' "$precompiled/support.h" | xargs touch
printf '#pragma once\n#ifndef WIDTH\n#define WIDTH 1\n#endif\nconst int width = WIDTH;\n' >include/llvm/Support/Path.h

# exit_status_of CODE [FLAG...]
exit_status_of() {
  printf '%b\n' "$1" >llvm/lib/Object/file.cpp
  "$precompiled/compile" clang++-22 -Iinclude "${@:2}" -MD -MT file.o -MF file.d -o file.o -c "$top/llvm/lib/Object/file.cpp" 2>stderr || return
  clang++-22 file.o -o file
  ./file || echo $?
}

usual='#include "llvm/Support/Path.h"\nint main() { return width; }'
equal "$(exit_status_of "$usual")" 1
has file.d support.h
equal "$(exit_status_of "$usual" -DWIDTH=2)" 2
has file.d support.h
equal "$(exit_status_of "#define WIDTH 3\n$usual")" 3

equal "$(exit_status_of '#include <cstddef>\nint width = 4;\nint main() { return width; }')" 4
lacks stderr .
equal "$(exit_status_of "$usual\n#warning seen")" 1
says seen
if exit_status_of "$usual\n#error once"; then fail "an error was lost"; fi
equal "$(grep -c 'error: once' stderr)" 1

# shellcheck shell=bash
# One profile is ported to six targets, and clang itself shows that each function got its own counts.
. "$(dirname "$0")/common.sh"

export XDG_CACHE_HOME=$top/cache
mkdir 'my project' && cd 'my project'
# What the targets' own headers declare, so that the test needs none of them.
cat >system.h <<'END'
#pragma clang system_header
typedef __SIZE_TYPE__ size_t;
typedef __UINT64_TYPE__ uint64_t;
typedef __builtin_va_list va_list;
#if defined _WIN32
typedef struct _iobuf FILE;
typedef struct handle_of_windows *handle;
#elif defined __APPLE__
typedef struct __sFILE FILE;
typedef struct handle_of_apple *handle;
#else
typedef struct _IO_FILE FILE;
typedef struct handle_of_linux *handle;
#endif
inline int in_system_header(size_t x) { return (int)x; }
END
cat >app.cpp <<'END'
#include "system.h"
template <class T> struct Box { T value; };
template <size_t N> int literal(int x) { return x + N; }
static int local(size_t x) { return (int)x; }
namespace { int unnamed(uint64_t x) { return (int)x; } }
int overload(long x) { return (int)x; }
int overload(long long x) { return (int)x; }
int shifted(size_t *, uint64_t *, Box<size_t> &, Box<uint64_t> &) { return 1; }
int stream(FILE *) { return 1; }
int arguments(va_list) { return 1; }
int opaque(handle) { return 1; }
template <class T> int merged(T x) { return (int)x; }
template <class T> int vague(T) { return 1; }
inline int chosen(unsigned long x) { return (int)x; }
inline int chosen(unsigned long long x) { return (int)x; }
int callee(size_t x) { return (int)x; }
int (*volatile pointer)(size_t) = callee;
int differs(int x) {
#ifdef _WIN32
  if (x) return 2;
#endif
  return x;
}
#ifdef __linux__
int only_linux() { return 1; }
#endif
#define TIMES(n, call) for (int i = 0; i < n; i++) call
int main() {
  size_t a = 0; uint64_t b = 0; Box<size_t> c; Box<uint64_t> d; va_list list;
  TIMES(11, literal<16>(i));
  TIMES(12, literal<32>(i));
  TIMES(13, local(i));
  TIMES(14, unnamed(i));
  auto lambda = [](size_t x) { return x; };
  TIMES(15, lambda(i));
  TIMES(1000, overload(1L));
  TIMES(100, overload(1LL));
  TIMES(16, shifted(&a, &b, c, d));
  TIMES(17, stream(nullptr));
  TIMES(18, arguments(list));
  TIMES(19, opaque(nullptr));
  TIMES(20, in_system_header(i));
  TIMES(200, merged(a));
  TIMES(21, merged(1ULL));
  TIMES(24, chosen(b));
  TIMES(22, pointer(i));
  TIMES(23, differs(i));
  TIMES(1, vague((handle)0));
  TIMES(2, vague((handle *)0));
#ifdef __linux__
  static int once = only_linux();
#endif
}
END
flags=(-mllvm -system-headers-coverage -mllvm -enable-value-profiling)
"$CLANG" -O2 -fprofile-instr-generate=app.profraw "${flags[@]}" -fno-threadsafe-statics app.cpp -o app
./app
jq -n --arg here "$PWD" '[{directory: $here, file: "app.cpp", command: "ccache g++ -O2 -msse4.2 -MD -c app.cpp -o app.o"}]' \
  >compile_commands.json
exits 0 profile merge -o app.profdata app.profraw

# counts TARGET FLAG...: the entry count that clang gave each function, by its name without arguments.
counts() {
  "$CLANG" --target="$1" "${@:2}" "${flags[@]}" -w -O2 -Xclang -disable-llvm-passes -S -emit-llvm app.cpp -o - |
    awk '/^define .*!prof/ { match($0, /@[^(]*/); name = substr($0, RSTART + 1, RLENGTH - 1); sub(/.*!prof /, ""); owner[$1] = owner[$1] " " name }
      /function_entry_count/ { n = split(owner[$1], names, " "); for (i = 1; i <= n; i++) print $NF + 0, names[i] }' |
    tr -d '"' | llvm-cxxfilt-22 -n | sed 's/long long/longlong/' >counts
}

for target in {x86_64,aarch64}-{linux-gnu,w64-mingw32,apple-macos13}; do
  exits 0 profile port --profile app.profdata -p . --target "$target" -o ported.profdata --json port.json --remapping-file remap
  counts "$target" -fprofile-instr-use=ported.profdata
  has counts '^11 int literal<16u' '^12 int literal<32u' '^13 local' '^14 .*unnamed' '^15 main::.*operator' \
    '^1000 overload\(long\)' '^100 overload\(longlong\)' '^16 shifted' '^17 stream' '^18 arguments' '^19 opaque' \
    '^20 in_system_header' '^22 callee' '^24 chosen'
  fates=$(jq -r '[.different_source.list[].shown, "|", .missing.list[].shown, "|", (.ambiguous | length)] | join(" ")' port.json)
  case $target in
  *linux*) equal "$fates" '| | 0' && has counts '^200 int merged' '^21 int merged' '^1 int vague' ;;
  *apple*) equal "$fates" '| only_linux() | 2' && has counts '^200 int merged' ;;
  *mingw*)
    equal "$fates" 'differs(int) | only_linux() | 2'
    has counts '^221 int merged' '^3 int vague'
    has "$top/stdout" '2 function.* ambiguous' 'app.cpp:18 +differs'
    llvm-profdata-22 show --all-functions --ic-targets ported.profdata >shown
    has shown '_Z6calleey, +22'
    counts "$target" -fprofile-instr-use=app.profdata -fprofile-remapping-file=remap
    has counts '^11 int literal' '^1000 overload\(long\)' '^100 overload\(longlong\)' '^17 stream'
    ;;
  esac
done

cached() {
  exits 0 profile port --profile app.profraw -p compile_commands.json --target aarch64-linux-gnu -o ported.profdata --json port.json
  jq .compiles.cached port.json
}
equal "$(cached)" 1
echo >>system.h
equal "$(cached)" 0
[[ ! -e app.o && ! -e app.d ]]
exits 0 profile check --profiles app.profdata -p .
has "$top/stdout" '100.0% fits'

"$CLANG" -fprofile-generate=ir -fno-threadsafe-statics app.cpp -o app && ./app
exits 1 profile port --profile ir/*.profraw -p . --target aarch64-linux-gnu -o new.profdata
says 'is an IR profile' 'fit no other target' 'optimize --portable'
sed -i '1i #include <absent.h>' app.cpp
exits 1 profile port --profile app.profdata -p . --target aarch64-linux-gnu -o new.profdata
says absent.h --target-flags
echo '[{"directory": ".", "file": "app.cpp", "arguments": ["c++", "-D", 1, "app.cpp"]}]' >numbers.json
exits 1 profile port --profile app.profdata -p numbers.json --target aarch64-linux-gnu -o new.profdata
says 'write it again'
exits 2 profile port --profile app.profdata -p . --target aarch64-linux-gnu -o app.profdata
[[ ! -e new.profdata ]]

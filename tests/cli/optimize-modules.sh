# shellcheck shell=bash
# C++20 modules are optimized, whether they are compiled in two phases or in one.
. "$(dirname "$0")/common.sh"

mkdir project
for name in two one; do
  cat >project/$name.cppm <<END
export module $name;
static __attribute__((noinline)) unsigned inner(unsigned x) { while (x % 3 == 0 && x) x /= 3; return x * 2654435761u + 9; }
export unsigned $name(unsigned x) { return x % 5 ? inner(x) : x + 1; }
END
done
cat >project/main.cpp <<'END'
#include <cstdio>
import one;
import two;
int main() {
  unsigned state = 1;
  for (int i = 0; i < 20000; i++) state = two(one(state));
  std::printf("%u\n", state);
}
END
mv project/one.cppm project/one.cpp
echo '-x c++-module -fmodule-output=one.pcm' >project/one.modmap
cat >project/Makefile <<'END'
CXX = clang++-22 -std=c++20 -O2 -fprebuilt-module-path=.
app:
	$(CXX) --precompile $(CURDIR)/two.cppm -o two.pcm
	$(CXX) -c two.pcm
	$(CXX) @one.modmap -c one.cpp
	$(CXX) main.cpp one.o two.o -o app
END
optimize 0 --binary app --train ./app
says 'from 3 compile' 'reached 5 of the 5 functions'
make -sC project
equal "$(out/bin/app)" "$(project/app)"

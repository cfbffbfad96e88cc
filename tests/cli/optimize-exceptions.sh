# shellcheck shell=bash
# C++ exceptions are caught in laid-out code, whether training ran the handlers or not, and hardening stays.
. "$(dirname "$0")/common.sh"

mkdir project
cat >project/app.cpp <<'END'
#include <cstdio>
#include <cstdlib>
#include <map>
#include <stdexcept>
#include <string>
namespace {
__attribute__((noinline)) int parse(const std::string &text) {
  if (text.size() > 4) throw std::length_error(text);
  if (text[0] == '-') throw -1;
  return std::stoi(text);
}
__attribute__((noinline)) int often_caught(int i) {
  try { return parse(std::to_string(i * 37)); } catch (const std::length_error &) { return 1; }
}
__attribute__((noinline)) int never_caught(int i) {
  try { return often_caught(i); } catch (int) { return 2; }
}
}
int main(int argc, char **argv) {
  std::map<int, int> seen;
  for (int i = argc > 1 ? atoi(argv[1]) : 0; i < 900; i++) seen[never_caught(i) % 11]++;
  for (auto [value, count] : seen) printf("%d:%d ", value, count);
}
END
build='g++ -std=c++17 -O2 -g -fcf-protection -fstack-protector-strong -Wl,-z,now app.cpp -o app'
optimize 0 --build "$build" --binary app --train ./app
(cd project && "$CLANG" --driver-mode=g++ -fuse-ld=lld -std=c++17 -O2 -fcf-protection -Wl,-z,now app.cpp -o ../plain)
equal "$(out/bin/app -20)" "$(./plain -20)"
hardening() {
  readelf -lWdn "$1" | awk '/GNU_STACK|GNU_RELRO/ { print $1, $7 } /FLAGS|x86 feature/'
}
equal "$(hardening out/bin/app)" "$(hardening plain)"

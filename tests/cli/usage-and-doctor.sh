# shellcheck shell=bash
# Help has examples, wrong usage is status 2, and doctor names what to install.
. "$(dirname "$0")/common.sh"

for command in optimize record layout bench doctor; do
  exits 0 "$command" --help
  has stdout '^Examples:' "turboprop $command"
  exits 2 "$command" --no-such-option
  exits 0 --help
  has stdout "^  $command "
done
exits 2
exits 2 optimise
exits 2 optimize --train true
says '--binary is missing'

exits 0 doctor --compiler "$CLANG"
has stdout 'llvm-profdata +/' 'has all it needs'
exits 1 doctor --compiler true
has stdout 'is not clang' 'apt-get install clang-22 lld-22 llvm-22 libclang-rt-22-dev'

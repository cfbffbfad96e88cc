# shellcheck shell=bash
# A training with many targets for each indirect call keeps them, and its program prints nothing of its own.
. "$(dirname "$0")/common.sh"

mkdir project
{
  for n in $(seq 20); do echo "static int f$n(int x) { return x + $n; }"; done
  echo "int (*volatile table[])(int) = {$(seq -s, -f 'f%g' 20)};"
  echo 'int main(void) { int sum = 0; for (int i = 0; i < 200; i++) {'
  for _ in $(seq 100); do echo 'sum = table[i % 20](sum);'; done
  echo '} return !sum; }'
} >project/app.c
optimize 0 --binary app --build 'cc -O2 app.c -o app' --train './app 2>errors && ! test -s errors'
equal "$(llvm-profdata-22 show --function=main --ic-targets out/profiles/pgo.profdata | grep -c 'app.c;f')" 2000

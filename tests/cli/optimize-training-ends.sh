# shellcheck shell=bash
# shellcheck disable=SC2016 # the commands are for other shells
# Counts are kept, once each, however the trained program ends and whoever runs it.
. "$(dirname "$0")/common.sh"

mkdir project
cat >project/library.c <<'END'
volatile int sink;
void work(void) { sink++; }
END
cat >project/app.c <<'END'
#include <signal.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>
void work(void);
int main(int argc, char **argv) {
  for (int i = 0; i < 10; i++) work();
  switch (argv[1][0]) {
  case '_': _exit(0);
  case 't': raise(SIGTERM); abort();
  case 'k': raise(SIGKILL);
  case 'f': for (int i = 0; i < 3; i++) { if (!fork()) { work(); exit(0); } wait(0); }
  }
}
END
build='cc -O2 -shared -fPIC library.c -o libwork.so && cc -O2 app.c -L. -lwork -Wl,-rpath,\$ORIGIN -o app'

# counted TRAINING CALLS
counted() {
  optimize 0 --build "$build" --binary app --train "$1" --bench './app x'
  equal "$(llvm-profdata-22 show --function=work --counts out/profiles/pgo.profdata | sed -n 's/.*Block counts: //p')" "[$2]"
}
counted './app _exit' 10
counted './app term; test $? = 143' 10
# As when turboprop is started with `&`.
(trap '' INT && counted './app x; sh -c "kill -INT \$\$"; test $? = 130' 10)
counted 'cd / && env -i $OLDPWD/app fork' 13
counted './app x; ./app x; ./app kill; true' 20
says 'process\(es\) were killed and lost theirs'
counted './app x; for folder in ../counters/*; do echo cut >$folder/short.profraw; done' 10
says '1 damaged raw profile'
if [[ $(id -u) == 0 ]]; then
  counted './app x && setpriv --reuid=65534 --regid=65534 --clear-groups ./app x' 20
fi

optimize 1 --build "$build" --binary app --train './app kill; true'
says 'did not save their counts' SIGKILL

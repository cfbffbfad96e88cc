# shellcheck shell=bash
# A slow server, thousands of short processes, exec, a crash and a killed recorder.
. "$(dirname "$0")/common.sh"

cat >program.c <<'END'
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>
__attribute__((noinline)) void work(void) { __asm__ volatile("nop; nop; nop; nop; nop"); }
static void *spin(void *unused) { for (int i = 0; i < 1000000; i++) work(); return unused; }
int main(int argc, char **argv) {
  work();
  pthread_t threads[200];
  switch (argc > 1 ? argv[1][0] : 0) {
  case 's':
    sleep(1);
    for (char line[9]; fgets(line, sizeof line, stdin); fflush(stdout)) work(), puts("done");
  case 'w': puts("waiting"), fflush(stdout), pause();
  case 'e': execl(argv[0], argv[0], (char *)0);
  case 'c': work(), *(volatile int *)0 = 0;
  case 't':
    for (int i = 0; i < 200; i++) pthread_create(&threads[i], 0, spin, 0);
    for (int i = 0; i < 200; i++) pthread_join(threads[i], 0);
  }
}
END
mapped program program.c
before=$(md5sum program)

mkfifo requests replies
cat >train <<'END'
./program serve <requests >replies &
exec 3>requests 4<replies
for _ in 1 2 3 4 5; do echo go >&3 && read -r _ <&4; done
kill $!
wait
END
exits 0 record --binary program -o recording -- sh train
equal "$(entries recording program work)" 6

exits 0 record --binary program -o recording -- ./program exec
equal "$(entries recording program work)" 2
ulimit -c 0
exits 139 record --binary program -o recording -- ./program crash
equal "$(entries recording program work)" 2

# shellcheck disable=SC2016 # for the inner shell
exits 0 record --binary program -o recording -- sh -c 'seq 2000 | xargs -P 4 -I{} ./program; du -sk "$TMPDIR"'
says ' 2000 start'
equal "$(entries recording program work)" 2000
(($(cut -f 1 stdout) < 4096))

# With more threads than lanes, two may share one.
exits 0 record --binary program -o recording -- ./program threads
echo "of 200000001 calls from 200 threads, $(entries recording program work) were counted"
(($(entries recording program work) > 198000000))

"$TURBOPROP" record --binary program -o unfinished -- sh -c 'echo $$; exec ./program wait' >replies &
{ read -r child && read -r _; } <replies
kill -KILL $! "$child"
wait || true
equal "$(md5sum program)" "$before"
[[ ! -e unfinished ]]

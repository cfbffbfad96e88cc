# shellcheck shell=bash
# Aliases, static functions of one name, and functions outside .text.
. "$(dirname "$0")/layout.sh"

cat >a.c <<'END'
volatile int sink;
static __attribute__((noinline)) void work(int i) { if (i < 0) sink = 1, sink = 2; else sink += i; }
void a(int i) { work(i); work(i + 1); }
void also_a(int) __attribute__((alias("a")));
__attribute__((section("apart"), noinline)) void outside(void) { sink++; }
END
cat >b.c <<'END'
extern volatile int sink;
void a(int), outside(void);
static __attribute__((noinline)) void work(int i) { for (; i >= 0; i -= 9) sink = i; if (sink < -5) a(sink); }
int main(void) { for (int i = 0; i < 50; i++) a(i), outside(); work(sink % 40); }
END
round_trip() {
  mapped app -ffunction-sections a.c ./b.c "$@"
  traced app
  layout 0 app app.trace
  mapped laid-out -Werror -ffunction-sections a.c ./b.c "$@" -fbasic-block-sections=list=cc.txt -Wl,--symbol-ordering-file=ld.txt,--no-warn-symbol-ordering
  ./laid-out
}

round_trip
has cc.txt '^f a also_a$' '^g 0:100,'
has ld.txt '^also_a$'
equal "$(grep -c '^f work$' cc.txt) $(stat_of namesakes_left_out) $(stat_of outside_text_left_out)" '1 1 1'
layout 1 app app.trace --propeller_options 'output_module_name: true'
says -gline-tables-only
layout 0 app app.trace --propeller_options 'filter_non_text_functions: false'
has cc.txt '^f outside$'

for flag in -gline-tables-only '-g -gsplit-dwarf'; do
  # shellcheck disable=SC2086 # a list of flags
  round_trip $flag
  equal "$(grep -B1 '^f work$' cc.txt | grep -c '^m \(\./\)\?[ab]\.c$') $(grep -c '^m' cc.txt)" '2 2'
  equal "$(grep -c '^work$' ld.txt) $(nm laid-out | grep -c ' work\.cold$')" '1 2'
  grep -v '^work' ld.txt >unshared.txt
  "$tools/placed.py" laid-out cc.txt unshared.txt
done
layout 0 app app.trace --propeller_options 'output_module_name: true cluster_out_version: VERSION_0'
has cc.txt '^!a/also_a M=a\.c$' '^!!0'
mapped old -Werror -g -ffunction-sections a.c b.c -fbasic-block-sections=list=cc.txt
equal "$(nm old | grep -c ' work\.cold$')" 2

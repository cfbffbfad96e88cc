# shellcheck shell=bash
# With -g, gdb finds the callers and the source line from inside a split-off cold part.
. "$(dirname "$0")/common.sh"

write_project
optimize 0 --build 'make CFLAGS="-O2 -g"' --binary app --train ./app
line=$(grep -n 'srand' project/step.c | cut -d: -f1)
call=$(grep -n '= step' project/main.c | cut -d: -f1)
(cd project && gdb -batch -nx -ex "break step.c:$line" -ex run -ex backtrace -ex "info symbol \$pc" --args ../out/bin/app 5) >gdb.log 2>&1
has gdb.log "^#0 .*step \(.* at (\./)?step\.c:$line$" "^#1 .* main \(.* at (\./)?main\.c:$call$" "^$line.*srand" '^step.cold.? \+'

# shellcheck shell=bash
# The last link generates only the touched modules, through a launcher, and gives the bytes of a whole link.
. "$(dirname "$0")/common.sh"

write_project
echo 'int idle(int x) { return x * 3; }' >project/idle.c
# Two modules that define the same names and nothing else.
for n in 5 7; do
  echo "extern volatile int seen; __attribute__((constructor)) static void start(void) { while (seen % $n) seen++; }" >project/start$n.c
done
echo 'volatile int seen = 1;' >>project/main.c
printf 'CFLAGS = -O2 -g\napp: main.o step.o idle.o start5.o start7.o\n\tcc -rdynamic -Wl,--mllvm=-align-all-functions=5 -o app $^\n' >project/Makefile
modules() {
  jq -r '.stages[3].evidence | "\(.modules) \(.modules_touched) \(.modules_generated)"' out/report.json
}

optimize 0 --binary app --train ./app
equal "$(modules)" '5 4 4'
mv out/bin/app regenerated
# Code generation that is not the linker's own is noticed, and the whole link takes over.
cat >compiler <<END
#!/bin/sh
[ "\$1" != -print-prog-name=llc ] || exec echo $top/llc
exec $CLANG "\$@"
END
printf '#!/bin/sh\nexec %s "$@" -frame-pointer=all -align-all-functions=6\n' "$("$CLANG" -print-prog-name=llc)" >llc
chmod +x compiler llc
CLANG=$top/compiler optimize 0 --binary app --train ./app
equal "$(modules)" '0 0 0'
cmp regenerated out/bin/app

# The first job dies once. After the second, all fail, and the next run makes only the rest.
cat >launcher <<END
#!/bin/sh
echo "\$*" >>$top/launched
count=\$(wc -l <$top/launched)
[ "\$count" != 1 ] || kill -KILL \$\$
[ "\$count" -le 3 ] || [ -e $top/mended ] || exit 7
exec env -i "\$@"
END
chmod +x launcher
optimize 1 --binary app --train ./app --launcher "$top/launcher" --jobs 1
says 'status 137 and no object, and is run again' 'a job made no object' 'finished jobs are kept'
touch mended
optimize 0 --binary app --train ./app --launcher "$top/launcher"
equal "$(modules)" '5 4 2'
cmp regenerated out/bin/app

optimize 1 --binary app --train ./app --launcher true
says 'must run its arguments as a command, wait for it'
optimize 2 --binary app --train ./app --launcher env --lto full
says 'needs ThinLTO'

# shellcheck shell=bash
# No long build is done twice: Ninja goes on after a kill, so do the links, and an install takes the baseline's tree.
. "$(dirname "$0")/common.sh"

write_project
rm project/Makefile
echo old >project/manual
# `gate` notes a command, and hangs at the one that $top/hang names.
cat >gate <<END
#!/bin/sh
echo "\$1" >>$top/commands
[ "\$(cat $top/hang 2>/dev/null)" != "\$1 \$(grep -cx "\$1" $top/commands)" ] || { touch $top/hung; exec sleep 200; }
END
chmod +x gate
cat >project/build.ninja <<END
rule compile
  command = $top/gate \$in && cc -O2 -c \$in -o \$out
rule link
  command = cc \$in -o \$out
build main.o: compile main.c
build step.o: compile step.c | main.o
build app: link main.o step.o
build twin: link step.o main.o
END
options=(--binary app twin --train './app && ./twin' --build ninja --work work --keep-work)
count() {
  grep -cx "$1" commands
}
# killed_at COMMAND N OPTION...: kills turboprop at the Nth run of the command.
killed_at() {
  rm -rf commands work
  killed_again_at "$@"
}
killed_again_at() {
  echo "$1 $2" >hang
  shift 2
  rm -f hung
  "$TURBOPROP" optimize -C project --out out --compiler "$CLANG" --cleanup 'echo speed 1' "$@" 2>killed.log &
  until [[ -e hung ]]; do
    kill -0 $!
    sleep 0.1
  done
  kill -KILL $!
  rm hang
}

optimize 1 "${options[@]}" --install "cp app manual $top/missing/"
optimize 0 "${options[@]}" --install "cp app manual $top"
equal "$(count main.c)" 3
cmp app out/bin/app
mv out whole
echo new >project/manual
# An install that spoils the tree fails one more, and then the tree is built anew.
optimize 1 "${options[@]}" --install 'rm main.o && false'
optimize 1 "${options[@]}" --install "cp app main.o manual $top"
optimize 0 "${options[@]}" --install "cp app main.o manual $top"
equal "$(cat manual)" new
optimize 0 "${options[@]}" --bench './app 3'
says 'link with the layout: kept'
cmp whole/bin/app out/bin/app

killed_at step.c 3 "${options[@]}"
optimize 0 "${options[@]}"
says 'the build goes on where it stopped'
equal "$(count main.c) $(count step.c)" '3 4'
cmp whole/bin/app out/bin/app

# A tree that was set aside for an install does not outlast its baseline.
rm -r work
optimize 1 "${options[@]}" --install true --train false
CFLAGS=-g optimize 1 "${options[@]}" --train false
rm commands
CFLAGS=-g optimize 0 "${options[@]}" --install true
equal "$(count main.c)" 2

# After a proof has failed, the build is done anew, so that a cure reaches it.
cat >dropping-clang <<END
#!/bin/sh
[ -e $top/cured ] || set -- "\$@" -fno-lto
exec $(command -v "$CLANG") "\$@"
END
chmod +x dropping-clang
CLANG=$top/dropping-clang optimize 1 "${options[@]}"
says 'compiled without -flto'
touch cured
CLANG=$top/dropping-clang optimize 0 "${options[@]}"

# A command that cannot run twice in one tree, and one that edits a source.
for build in 'mkdir once && ninja' 'echo "int added;" >>step.c && ninja'; do
  killed_at step.c 1 "${options[@]}" --build "$build"
  optimize 0 "${options[@]}" --build "$build"
  equal "$(count main.c)" 4
done

mkdir tools
real=$(dirname "$(realpath "$(command -v "$CLANG")")")
cat >tools/ld.lld <<END
#!/bin/sh
case "\$*" in *"-o twin"*--save-temps*) $top/gate twin ;; *"-o app"*--save-temps*) $top/gate app ;; esac
$real/ld.lld "\$@" || exit
case "\$*" in
*"-o app"*--lto-cs-profile-generate*) $top/gate counting ;;
*"-o app"*--save-temps*) $top/gate context ;;
*"-o app"*address-map*) $top/gate optimized ;;
esac
END
printf '#!/bin/sh\nexec %s -B%s "$@"\n' "$real/clang" "$top/tools" >tools/clang
chmod +x tools/*
CLANG=$top/tools/clang
killed_at twin 1 "${options[@]}"
optimize 0 "${options[@]}"
equal "$(count app) $(count twin)" '1 2'
cmp whole/bin/twin out/bin/twin

# A link that was killed does not generate its finished modules again.
for link in optimized counting context; do
  killed_at $link 1 "${options[@]}" --build 'ninja -j 1'
  cache=$(find work -name 'llvmcache-*' -printf %h -quit)
  cp -lR "$cache" $link
  echo half >"$cache/Thin-killed.tmp.o"
  killed_again_at $link 2 "${options[@]}" --build 'ninja -j 1'
  for module in "$link"/llvmcache-*; do [[ $module -ef $cache/${module#*/} ]]; done
  optimize 0 "${options[@]}" --build 'ninja -j 1'
  says 'code was generated for'
  cmp whole/bin/app out/bin/app
done

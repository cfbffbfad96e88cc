# shellcheck shell=bash
# When a stage is made to do nothing, its proof ends the run and names the cause.
. "$(dirname "$0")/common.sh"

write_project
# Each wrapper applies the shell code in its .edit file to its arguments.
wrapper() {
  cat >"$1" <<END
#!/bin/bash
real=$2
[[ \$1 != -print-prog-name=ld.lld ]] || exec echo $top/linker
[[ \$1 != -print-prog-name=llc ]] || exec echo $top/generator
arguments=("\$@")
has() { [[ " \${arguments[*]} " == *" \$1"* ]]; }
drop() { for i in "\${!arguments[@]}"; do [[ \${arguments[i]} != "\$1"* ]] || unset 'arguments[i]'; done; }
add() { arguments+=("\$@"); }
. $top/$1.edit
exec \$real "\${arguments[@]}"
END
  chmod +x "$1"
}
wrapper compiler "$(command -v "$CLANG")"
wrapper linker "$("$CLANG" -print-prog-name=ld.lld)"

wrapper generator "$("$CLANG" -print-prog-name=llc)"

# sabotaged TOOL CODE PATTERN...
sabotaged() {
  : >compiler.edit
  : >linker.edit
  : >generator.edit
  echo "$2" >"$1.edit"
  shift 2
  rm -rf tmp/*
  CLANG=$top/compiler optimize 1 --binary app --train ./app
  says "$@"
  [[ ! -e out ]]
}

echo 'int other(int x) { return x > 1; } int main(int argc, char **argv) { return other(argc); }' >other.c
"$CLANG" -fprofile-generate=other-counts other.c -o other
./other
llvm-profdata-22 merge other-counts -o other.profdata

sabotaged compiler 'drop -fprofile-generate' 'main.o was compiled without -fprofile-generate'
sabotaged compiler 'drop -fprofile-use' 'without -fprofile-use'
sabotaged compiler 'drop -flto' 'without -flto'
sabotaged compiler 'drop -fcs-profile' 'without -fcs-profile-generate'
sabotaged compiler "if has -fprofile-use; then add -w -fprofile-use=$top/other.profdata; fi" \
  'reached 0 of the 4 functions' 'a profile of another program'
sabotaged compiler 'if has -fprofile-use; then add -funique-internal-linkage-names; fi' \
  'reached 2 of the 4 functions' 'Only static functions were missed'
sabotaged linker 'drop --lto-basic-block-address-map' 'no address map'
sabotaged linker 'drop --lto-cs-profile-generate' 'no counters' --lto-cs-profile-generate
sabotaged linker 'drop --lto-cs-profile-file' 'context-sensitive profile reached 0 of'
sabotaged generator 'drop -basic-block-sections' 'block order that the list of basic-block-sections asked for'
sabotaged linker 'drop --thinlto-cache-dir; drop --lto-basic-block-sections' 'block order that'
# lld's own sort would find the same order for so small a program.
sabotaged linker 'drop --symbol-ordering-file; add --call-graph-profile-sort=none' 'order that --symbol-ordering-file asked for'

# The same link without the flag warms the cache, and lld's key does not tell the two apart.
for flag in --lto-cs-profile-generate --lto-cs-profile-file; do
  rm -rf cache
  sabotaged linker "if has $flag; then
      add --thinlto-cache-dir=$top/cache
      (drop $flag; \$real \"\${arguments[@]}\" 2>/dev/null)
    fi" "$flag" 'ThinLTO cache'
done

optimize 1 --binary app --train "$top/other"
says 'the --train command never ran app'
optimize 1 --binary app --train "./app && cp $top/other-counts/* ../counters/*/"
says 'a profile of another program'
optimize 1 --binary app --train 'make -B CFLAGS=-O1 && ./app'
says 'rebuilt or replaced app'
optimize 1 --binary app --train "cp -n app $top/installed; $top/installed"
says 'a profile of another program' 'from an earlier stage'
optimize 1 --binary app --train ./app --check 'md5sum app'
says 'the --check command never ran app'
optimize 1 --binary app --train ./app --bench "$top/other"
says 'the --bench command never ran app'

# The project's own cache is switched off, so that each stage takes effect.
optimize 0 --binary app --train ./app --build "make main.o step.o && cc main.o step.o -Wl,--thinlto-cache-dir=$top/own -o app"
[[ ! -e own ]]

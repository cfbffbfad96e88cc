# shellcheck shell=bash
# A run resumes where it was killed, and a change repeats only the steps that it affects.
. "$(dirname "$0")/common.sh"

write_project
cat >project/train <<END
./app
[ ! -e $top/hang ] || [ "\$(grep -c . $top/trainings)" -lt 1 ] || { echo \$\$ >$top/sleeper; exec sleep 200; }
echo >>$top/trainings once
END
echo notes >project/README
touch hang trainings
options=(--binary app --train 'sh train' --work work --keep-work)
ran() {
  equal "$(sed -n 's/: done in .*//p' stderr | sed -n '1p')" "$1"
}

"$TURBOPROP" optimize -C project --out out --compiler "$CLANG" --cleanup 'echo speed 1' "${options[@]}" 2>killed.log &
victim=$!
until [[ -s sleeper ]]; do
  kill -0 "$victim"
  sleep 0.1
done
optimize 1 "${options[@]}"
says 'another turboprop is working'
kill -KILL "$victim"
rm hang
optimize 0 "${options[@]}"
ran 'context-sensitive training'
says 'PGO build: kept'
if grep -qs '^State:.*sleeping' "/proc/$(cat sleeper)/status"; then fail 'the training outlived the run'; fi

optimize 0 "${options[@]}"
ran ''
optimize 0 "${options[@]}" --bench './app 3'
ran benchmark
optimize 0 "${options[@]}" --check ./app
ran check

# These two need a file system that keeps access times.
if ! findmnt -no OPTIONS -T . | grep -q noatime; then
  echo more >>project/README
  touch project/main.c
  optimize 0 "${options[@]}" --check ./app
  ran ''
  echo './app 7' >>project/train
  optimize 0 "${options[@]}"
  ran training
  has out/profiles/app/cc_profile.txt '^g 0:40000'
fi

sed -i 's/20000/20001/' project/main.c
optimize 0 "${options[@]}"
ran 'baseline build'
make -sC project
equal "$(out/bin/app)" "$(project/app)"
rm project/app project/*.o

printf '#!/bin/sh\nexec %s "$@"\n' "$(command -v "$CLANG")" >another-clang
chmod +x another-clang
CLANG=$top/another-clang optimize 0 --binary app --train 'sh train' --work work
ran 'baseline build'
[[ ! -e work ]]

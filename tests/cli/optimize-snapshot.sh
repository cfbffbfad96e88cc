# shellcheck shell=bash
# A run that resumes copies only what has changed, and misses no change.
. "$(dirname "$0")/common.sh"

mkdir -p project/{folder,gone}
for name in same edited removed mode folder/file gone/file; do echo "$name" >"project/$name"; done
ln -s same project/link
# Files that are any newer are always copied.
sleep 3

run() {
  optimize 1 --work work --build false --binary app --train true
  diff -r --no-dereference project work/tree
}

run
ln work/snapshot/same first-copy
touch -r project/edited time && echo EDITED >project/edited && touch -r time project/edited
rm -r project/{removed,gone,folder}
echo now a file >project/folder
chmod 600 project/mode
ln -sf mode project/link
sleep 3
run
equal "$(stat -c %a work/tree/mode)" 600
[[ first-copy -ef work/snapshot/same ]]

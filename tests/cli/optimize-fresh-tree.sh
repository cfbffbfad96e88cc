# shellcheck shell=bash
# Each build starts from the user's files, however the build before it has changed them.
. "$(dirname "$0")/common.sh"

write_project
mkdir -p project/data/{one,two,locked}
for name in edited removed mode linked one/same two/same locked/file; do echo "$name" >"project/data/$name"; done
ln -s edited project/data/link
touch -d 2020-01-01 project/data/{one,two}/same
cat >project/build <<'END'
set -e
{ find data -printf '%p %y %m %l\n' | sort && grep -r . data | sort; } >>"$SEEN/$(ls "$SEEN" | wc -l)"
make
cd data
touch -r edited time && echo EDITED >edited && touch -r time edited
rm removed && mkdir removed
chmod 600 mode
ln -sf mode link && rm linked && ln -s edited linked
mv one three && mv two one && mv three two
echo new >locked/new && chmod 500 locked
END
export SEEN=$top/seen
mkdir seen
optimize 0 --build 'sh build' --binary app --train ./app
has seen/0 'data/one/same:one/same' 'data/edited:edited'
diff seen/0 seen/1
diff seen/0 seen/2

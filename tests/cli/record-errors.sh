# shellcheck shell=bash
# What cannot be recorded is an error with its cure, and an earlier recording stays.
. "$(dirname "$0")/common.sh"

write_project
mapped app project/*.c
"$CLANG" -o plain project/*.c
printf '#!/bin/sh\n./app\n' >script
echo earlier >recording

exits 1 record --binary plain -o recording -- ./plain
says 'no basic block address map' -fbasic-block-address-map
exits 1 record --binary script -o recording -- sh script
says 'it is a script'
exits 1 record --binary missing -o recording -- true
says 'missing: No such file'
exits 1 record --binary app -o recording -- true
says 'never ran app'
exits 1 record --binary app -o recording -- ./nothing
says 'cannot run ./nothing'
exits 1 record --binary app -o no/folder -- ./app
says 'cannot write no/folder'
exits 2 record --binary app -o app -- ./app
exits 2 record --binary app -o recording
equal "$(cat recording)" earlier
equal "$(ls tmp)" ""

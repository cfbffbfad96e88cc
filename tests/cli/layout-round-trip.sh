# shellcheck shell=bash
# clang and lld accept the layout of a recording and place the code as asked, by llvm-readobj's account.
. "$(dirname "$0")/common.sh"

write_project
mapped app -ffunction-sections project/*.c
exits 0 record --binary app -o recording -- ./app
exits 0 layout --binary app --profile recording --cc_profile cc.txt --ld_profile ld.txt
mapped laid-out -Werror -ffunction-sections -fbasic-block-sections=list=cc.txt project/*.c \
  -Wl,--symbol-ordering-file=ld.txt,--no-warn-symbol-ordering
equal "$(./laid-out 5 2>&1)" "$(./app 5 2>&1)"

equal "$(nm -n laid-out | awk '{ print $3 }' | grep -Fx -f ld.txt)" "$(cat ld.txt)"
has ld.txt '^step\.cold$'
hot_parts() {
  llvm-readobj-22 --bb-addr-map laid-out | awk '
    $1 == "Name:" { name = $2; ranges = 0 }
    $1 == "Base" { ranges++ }
    $1 == "ID:" && ranges == 1 { ids[name] = ids[name] " " $2 }
    END { for (name in ids) print name ids[name] }' | sort
}
equal "$(hot_parts)" "$(awk '/^f/ { name = $2 } /^c/ { print name, substr($0, 2) }' cc.txt | sort)"
equal "$(grep -A2 '^f step$' cc.txt | awk -F '[ :,]' '/^g/ { print $2, $3 }')" "0 20000"

# Several profiles add up, and one may come from a pipe with Windows line endings.
sed 's/$/\r/' recording | exits 0 layout --binary app --profile recording,- --cc_profile twice.txt --ld_profile ld2.txt
has twice.txt '^g 0:40000'
cmp ld.txt ld2.txt

exits 0 layout --binary app --profile recording --cc_profile old.txt --ld_profile ld2.txt --llvm-version 19
equal "$(cat old.txt)" "$(grep -v '^g' cc.txt)"

refused() {
  exits 1 layout --binary "$1" --profile "$2" --cc_profile old.txt --ld_profile ld2.txt
  says "$3"
  cmp ld.txt ld2.txt
}
refused laid-out recording 'rebuilt since'
head -n 5 recording >short
refused app short 'short:5: the recording is cut short'
sed '3s/ / x/' recording >damaged
refused app damaged 'damaged:3: '
sed '1s/1/9/' recording >future
refused app future 'version of the recording format'
strip -o stripped app
refused stripped recording 'no symbol table'
printf '\x09' | dd of=app bs=1 conv=notrunc status=none \
  seek=$((0x$(readelf -SW app | sed 's/.*\]//' | awk '$1 == ".llvm_bb_addr_map" { print $4 }')))
refused app recording 'address map of version 9'

# shellcheck shell=bash
# One trace in each input format gives the counts that following the program's instructions gives.
. "$(dirname "$0")/layout.sh"

for seed in 1 2 3; do
  awk -v seed=$seed -f "$here/random_program.awk" >random.c
  mapped random -w random.c
  traced random
  layout 0 random random.trace
  has_true_counts random
done

write_short_project
mapped app project/*.c
traced app
expect app app.trace
has_true_counts app
accounts_for_all
converted aggregated app bolt.txt
same app bolt.txt
accounts_for_all

# As people save and type them.
{ printf '\xef\xbb\xbf\n# from the probe\n' && sed 's/ /\t /; s/^\([0-9a-f]*\t\)/  0X\U\1/; s/$/ \r\n/' app.trace; } | sed 's/branches\t /branches /' >typed
same app - <typed
{ echo '# by hand' && sed 's/$/\r/' bolt.txt; } | head -c -2 >typed
same app typed

# Branches sampled one by one: the fall-throughs are inferred, and here exactly.
converted frequencies_text app frequencies.txt
protoc --encode=Frequencies -I "$here/../tools" frequencies.proto <frequencies.txt >frequencies.pb
expect app frequencies.pb --profile_type FREQUENCIES_PROTO
has_true_counts app
converted spe_text app spe.txt
same app spe.txt
accounts_for_all
converted spe_data app spe.data
same app spe.data --profile_type PERF_SPE
accounts_for_all
equal "$(stat_of branches)" "$(perf report -f -D -i spe.data | grep -Ec ' B( COND)?$')"
{ head -n 1 app.trace && sed '1d; /#/d' app.trace | sort | uniq -c | awk '{ print $2, $3, $1 }'; } >counted
layout 0 app counted
has_true_counts app

# Mixed formats add up, by their weights.
layout 0 app app.trace,bolt.txt --weighted-profile 3,spe.data
has cc.txt '^g 0:1500,'
cp app.trace 'my trace'
printf '# nightly\r\nmy trace\r\n\r\n 0.5, bolt.txt\r\n2,frequencies.pb' >list
layout 0 app @list
has cc.txt '^g 0:1050,'
equal "$(jq -c '[.inputs[] | .format, .weight]' stats.json)" '["branch list",1,"BOLT pre-aggregated",0.5,"frequencies protobuf",2]'

# Damage is reported with its place, and the outputs stay.
cat cc.txt ld.txt >before
refused() {
  layout 1 app "$1"
  says "$2"
  cat cc.txt ld.txt | cmp - before
}
sed '7s/$/ x/' bolt.txt >damaged && refused damaged 'damaged:7: '
sed '7s/.*/12 zz/' app.trace >damaged && refused damaged 'damaged:7: '
sed '1s/1/2/' app.trace >damaged && refused damaged 'only version 1'
head -c -1 frequencies.pb >damaged && refused damaged 'damaged, byte [0-9]+: '
cp spe.data damaged
printf '\xff%.0s' {1..40} | dd of=damaged bs=1 seek=2000 conv=notrunc status=none
refused damaged 'damaged, byte 20[0-9][0-9]: .*SPE'
zstd -q bolt.txt -o packed && refused packed 'no known profile format'
: >empty && refused empty 'is empty'
echo 'B 1 2 3 0' >elsewhere && refused elsewhere 'none of the 3 branches'
echo '-1,bolt.txt' >list && refused @list 'list:1: '
refused bolt.txt,missing 'cannot read missing'

layout 0 app elsewhere,bolt.txt
says 'an input is left out'
equal "$(jq -c '[.inputs[].used]' stats.json)" '[false,true]'

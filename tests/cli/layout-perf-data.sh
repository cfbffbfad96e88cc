# shellcheck shell=bash
# perf.data gives the same result in every form, and the same as the text that the real perf prints of it.
. "$(dirname "$0")/layout.sh"

write_short_project
mapped app project/*.c
traced app
converted cut_list app cut.txt
expect app cut.txt
converted perf_data app same-plain.data
for set in containers processes bad_entries; do
  "$tools/scenarios.py" $set app app.trace
done

for file in same-*.data; do
  same app "$file"
  accounts_for_all
  same app - < <(cat "$file")
done
for name in plain pipe every-field call-chains forks late_events replaced huge_pages bad-entries; do
  for fields in pid,brstack comm,tid,time,ip,sym,dso,brstack; do
    perf script -f -i same-$name.data -F $fields --show-mmap-events --show-task-events >text
    same app text
    accounts_for_all
  done
done

same app same-bad-entries.data
says 'kernel address: 2$' 'repeated top entries dropped: 1$' 'backward ranges dropped: 1$'
layout 0 app same-bad-entries.data --keep-repeats
equal "$(stat_of branches_repeated)" 0

same app same-newer.data
says 'unknown type skipped: 2$' 'unknown flag bits: 2$' 'larger than any known: 2$' 'besides the first: 1$' 'empty build ID entries skipped: 1$'
equal "$(wc -l <stderr)" 6
equal "$(stat_of samples_without_branches)" 1

layout 1 app no-branches.data
says '[0-9]+ samples and no branch records' 'perf record -b'
layout 1 app filtered.data
says 'only some kinds of branch'
layout 1 app anonymous.data
says 'huge pages'

# A perf that is killed leaves no size in the header, no tables, and maybe half a record.
layout 0 app same-plain.data
samples=$(stat_of samples)
head -c -200 same-plain.data >cut.data
layout 0 app cut.data
says 'cut short' '[0-9]+ bytes are lost'
equal "$(stat_of samples)" $((samples - 1))
dd if=/dev/zero of=cut.data bs=1 seek=48 count=8 conv=notrunc status=none
layout 0 app cut.data
says 'cut short'
equal "$(stat_of samples)" $((samples - 1))

first_record=$(od -An -tu8 -j40 -N8 same-plain.data | tr -d ' ')
cp same-plain.data damaged
dd if=/dev/zero of=damaged bs=1 seek="$first_record" count=8 conv=notrunc status=none
layout 1 app damaged
says "damaged, byte $first_record: "
head -c 60 same-plain.data >damaged
layout 1 app damaged
says 'damaged, byte [0-9]+: '

# The real perf's own files, compressed and not, are read to their last sample.
if perf record -q -e cpu-clock -z -o real.data -- awk 'BEGIN { for (i = 0; i < 3e6; i++) x += i }' 2>/dev/null; then
  layout 1 app real.data
  says " $(perf script -f -i real.data -F tid | wc -l) samples and no branch records"
  perf record -q -e cpu-clock -g -o - -- awk 'BEGIN { for (i = 0; i < 3e6; i++) x += i }' >piped.data
  layout 1 app - <piped.data
  says " $(perf script -f -G -i - -F tid <piped.data | wc -l) samples and no branch records"
fi

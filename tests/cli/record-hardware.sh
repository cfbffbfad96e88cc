# shellcheck shell=bash
# --hardware finds a kind of branch record that perf offers, or says that there is none.
. "$(dirname "$0")/layout.sh"

write_short_project
mapped app project/*.c
echo earlier >recording
if ! perf record -q -j any,u -o trial true 2>/dev/null && ! perf record -q -b -e cpu/branch-brs/u -c 1000003 -o trial true 2>/dev/null; then
  exits 1 record --hardware --binary app -o recording -- ./app
  says 'no branch records here' 'Leave out --hardware'
fi

# A perf that offers only $OFFERS, and writes $RECORDED.
mkdir bin
cat >bin/perf <<'END'
#!/bin/bash
[[ " $* " == *" $OFFERS "* ]] || exit 255
while [[ $1 != -- ]]; do [[ $1 != -o ]] || cp "$RECORDED" "$2"; shift; done
"${@:2}"
END
chmod +x bin/perf
traced app
converted perf_data app lbr.data
converted spe_data app spe.data
"$tools/scenarios.py" names app app.trace
export PATH=$top/bin:$PATH

OFFERS=any,u RECORDED=unknown-name.data exits 1 record --hardware --binary app -o recording -- true
says 'none of the 1 mappings'
equal "$(cat recording*)" earlier
OFFERS=any,u RECORDED=lbr.data exits 3 record --hardware --binary app -o recording -- sh -c './app; exit 3'
cmp stdout app.output
cmp recording lbr.data
OFFERS=arm_spe/branch_filter=1/u RECORDED=spe.data exits 0 record --hardware --binary app -o recording -- ./app
layout 0 app recording
has_true_counts app

mapped arm --target=aarch64-linux-gnu project/*.c
exits 1 record --binary arm -o recording -- ./arm
says 'takes an x86-64 binary' --hardware

# shellcheck shell=bash
# clang 19 and 22 take every kind of layout with no warning and place the blocks as asked, with and without
# ThinLTO, on x86-64 and on AArch64.
. "$(dirname "$0")/layout.sh"

write_short_project
crossing_paths 'if (x == 12345) { sink = 9; sink = 8; }' >project/cross.c
sed -i 's/^int main/void cross(unsigned);\n&/; s/state = step/cross(state), &/' project/main.c

# build VERSION OUTPUT FLAG... The C library has a symbol `step`, which lld would warn of.
build() {
  "clang-$1" -O2 -Dstep=turn -Werror -ffunction-sections -fbasic-block-address-map "-B/usr/lib/llvm-$1/bin" -fuse-ld=lld \
    -Wl,--lto-basic-block-address-map,--fatal-warnings project/*.c -o "${@:2}" 2>warnings || fail "$(cat warnings)"
  [[ ! -s warnings ]] || fail "$(cat warnings)"
}

round_trip() {
  local version=$1 options
  shift
  build "$version" app "$@"
  traced app
  converted perf_data app perf.data
  for options in '' '--inter-procedural --repair-flow' '--clone-paths --inter-procedural' --clone-paths; do
    # shellcheck disable=SC2086 # a list of options
    layout 0 app perf.data $options --propeller_options 'path_profile_options { hot_cutoff_percentile: 0 icache_penalty_factor: 0 }'
    build "$version" laid-out "$@" -fbasic-block-sections=list=cc.txt -Wl,--lto-basic-block-sections=cc.txt,--symbol-ordering-file=ld.txt
    "$tools/placed.py" laid-out cc.txt ld.txt
    traced laid-out
    cmp app.output laid-out.output
  done
  has cc.txt '^p[0-9]' '^c.* [0-9]+\.1( |$)'
  (($(grep -vc '#' laid-out.trace) < $(grep -vc '#' app.trace)))
}

for version in 19 22; do
  round_trip $version
  round_trip $version -flto=thin
done
round_trip 22 --target=aarch64-linux-gnu

# A binary with clones can be profiled again: their counts go to the blocks that they are copies of.
layout 0 app app.trace
has_true_counts app
edges >original
layout 0 laid-out laid-out.trace
edges | diff - original

converted spe_data app spe.data
layout 0 app spe.data
has_true_counts app
layout 1 app spe.data --clone-paths
says 'no sequences of branches'

# shellcheck shell=bash
# The flags and options of Google's converter do what they say, or are refused.
. "$(dirname "$0")/layout.sh"

write_short_project
mapped app -ffunction-sections project/*.c
traced app
converted perf_data app perf.data
expect app perf.data
unchanged() {
  cat cc.txt ld.txt | cmp - expected
  rm cc.txt ld.txt
}
rm cc.txt ld.txt

ln -s "$TURBOPROP" generate_propeller_profiles
./generate_propeller_profiles -binary app --profile=perf.data --profile_type=PERF_LBR --cc_profile=cc.txt -ld_profile=ld.txt --alsologtostderr
unchanged
exits 0 layout --format=propeller --binary=app --profile=perf.data --out=cc.txt --propeller_symorder ld.txt \
  --propeller_chain_split --nopropeller_inter_function_ordering --propeller_forward_jump_distance=1024 --http=false
unchanged
exits 0 layout --propeller_options "binary_name: 'app' # the program
  input_profiles [{ name: \"perf\" \".data\", type: PERF_LBR }]; cluster_out_name: 'cc.txt' symbol_order_out_name: 'ld.txt'
  cluster_out_version: LATEST code_layout_params: < fallthrough_weight: 0xa use_ml: false >"
unchanged

with() {
  layout 0 app perf.data --propeller_options "$1" "${@:2}"
}
order_of() {
  grep -A1 "^f $1\$" cc.txt | tail -n 1 | cut -c 2-
}
with 'code_layout_params { split_functions: false }'
lacks ld.txt cold
equal "$(order_of step | wc -w)" "$(grep -A2 '^f step$' cc.txt | tail -n 1 | cut -c 2- | wc -w)"
with 'code_layout_params { reorder_hot_blocks: false call_chain_clustering: false }'
equal "$(order_of step)" "$(grep -A2 '^f step$' cc.txt | tail -n 1 | grep -Eo ' [0-9]+:[1-9]' | cut -d: -f1 | xargs)"
equal "$(grep -v cold ld.txt)" "$(nm -n app | awk '{ print $3 }' | grep -Fx -f ld.txt)"
with 'code_layout_params { call_chain_clustering: true }'
equal "$(grep -v cold ld.txt | head -n 2 | xargs)" 'main step'
with 'code_layout_params { fallthrough_weight: 0 forward_jump_weight: 0 backward_jump_weight: 0 }'
equal "$(stat_of score_after)" 0
with 'write_cfg_profile: false verbose_cluster_output: true'
lacks cc.txt '^g'
has cc.txt '^#ext-tsp score'

layout 0 app perf.data --stats --dot graphs
has stdout "^  samples +$(stat_of samples)\$" '^  hot functions +4$'
equal "$(grep -vc '^#' graphs/cfg-index.txt)" 4
for graph in graphs/*.dot; do dot -Tplain "$graph" | grep -c '^node'; done >/dev/null

# After its second call, `step` prefetches `mix`, and `main` a function's unused block.
address() {
  nm app | awk -v name="$1" '$3 == name { print "0x" $1 }'
}
after_call=$(llvm-objdump-22 -d --disassemble-symbols=main app | grep -A1 'call.*<step>' | awk 'END { sub(":", "", $1); print $1 }')
printf '# site, target\r\n%d, %s\r\n%s,0x%s\n1,2\n' "$(address step)" "$(address mix)" "$(address twice)" "$after_call" >prefetches
with 'prefetch_directives_path: "prefetches"' --llvm-version 23
has cc.txt '^i 0,0 mix,0,0$' '^t 0,0$' '^i 0,0 main,[0-9]+,1$'
says 'no block: 1'
layout 0 app perf.data --prefetch prefetches
lacks cc.txt '^i'
mapped prefetching -Werror -ffunction-sections -fbasic-block-sections=list=cc.txt project/*.c
nm prefetching >symbols
has symbols __llvm_prefetch_target_mix_0_0 '__llvm_prefetch_target_main_[0-9]+_1'

refused() {
  layout "$1" app perf.data "${@:3}"
  says "$2"
}
refused 2 'line 1, column [0-9]+: .code_layout_params.speed. is not an option' --propeller_options 'code_layout_params { speed: 1 }'
refused 2 'closing brace' --propeller_options 'code_layout_params { chain_split: true'
refused 2 'from 0 to 100' --propeller_options 'path_profile_options { hot_cutoff_percentile: 101 }'
refused 2 'cannot be honoured' --propeller_options 'http: true'
refused 2 'no learned model' --use_ml
refused 2 'cannot be honoured' --format=extbinary
refused 2 'cannot be honoured' --profile_type=perf_lbr
refused 2 VERSION_0 --clone-paths --propeller_options 'cluster_out_version: VERSION_0'
refused 1 'needs LLVM 22' --llvm-version 19 --propeller_options 'write_cfg_profile: true'
refused 1 'needs LLVM 22' --llvm-version 21 --prefetch prefetches
refused 2 'its own --cc_profile' --binary app
refused 2 'would replace perf.data' --json perf.data

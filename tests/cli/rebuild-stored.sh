# shellcheck shell=bash
# `rebuild` gives the same bytes in another folder, and after an edit keeps what still fits.
. "$(dirname "$0")/common.sh"

write_project
cat >project/CMakeLists.txt <<'END'
cmake_minimum_required(VERSION 3.20)
project(app C)
add_compile_options(-g)
add_library(step SHARED step.c)
add_executable(app main.c other.c)
target_link_libraries(app step)
END
# ThinLTO gives `often` a name with a hash of its module.
cat >project/other.c <<'END'
static __attribute__((noinline)) unsigned often(unsigned x) { while (x % 7 == 3) x = x / 7 + 1; return x + 1; }
unsigned other(unsigned x) { return often(x); }
END
sed -i 's/step(state, argc/step(other(state), argc/; 2a unsigned other(unsigned);' project/main.c
optimize 0 --binary build/app --train build/app
has out/profiles/app/cc_profile.txt '^f often\.llvm\.'
cp -R project 'another place'
cp -R out/profiles 'another place/profiles'
cd 'another place'
fit() {
  jq -c "$1" turboprop-out/report.json
}

# As git checks them out on Windows.
sed -i 's/$/\r/' profiles/*.{txt,json} profiles/*/*.txt
exits 0 rebuild --profiles profiles --work "$top/a-scratch-folder-of-another-length" --check build/app
cmp ../out/bin/app turboprop-out/bin/app
cmp ../out/lib/libstep.so turboprop-out/lib/libstep.so
equal "$(fit '[.shipped, (.fit | .pgo.count_share, .cspgo.count_share, .propeller.count_share, .changed[])] | map(tostring)')" \
  '["propeller","1","1","1","[]","[]"]'
lacks "$top/stderr" training

sed -i 's/^KEEP unsigned mix(unsigned x) {/& if (x == 12345) return puts("");/' step.c
echo 'int added(void) { return 4; }' >>other.c
exits 0 rebuild --profiles profiles --bench build/app --bench-rounds 6
has "$top/stdout" 'missed .*mix$' 'Sources that changed since the training: other.c, step.c' '^propeller '
equal "$(fit '.fit.propeller | [.functions_trained - .functions_reached, .hottest_misses[].name]')" '[1,"mix"]'
equal "$(fit '.fit.pgo.count_share < 1 and (.stages[3].evidence.blocks_as_asked == .fit.propeller.functions_reached)')" true
equal "$(fit '[.fit.cspgo.hottest_misses[].name | select(test("often"))]')" '[]'
"$CLANG" main.c other.c step.c -o ../plain
equal "$(turboprop-out/bin/app)" "$(../plain)"
rm -r turboprop-out

exits 1 rebuild --profiles profiles --min-fit 99%
says 'below --min-fit 99' 'missed is .*mix'
exits 1 profile check --profiles profiles --min-fit 99 --json ../fit.json
has "$top/stdout" 'missed .*mix$' 'Of the layout' 'below --min-fit'
equal "$(jq '.pgo.functions_trained - .pgo.functions_reached' ../fit.json)" 1
[[ ! -e turboprop-out ]]
exits 1 rebuild --profiles profiles --check false
says 'the --check command failed'

# Only the files that version 1 must have. Without shapes, a layout is kept only if all counts fit.
rm profiles/sources.txt profiles/*/shapes.txt
jq '{version, shipped, compiler}' ../out/profiles/manifest.json >profiles/manifest.json
exits 0 rebuild --profiles profiles --binary build/app
equal "$(fit .fit.propeller.functions_reached)" 0
cp ../project/*.c .
exits 0 rebuild --profiles profiles --binary build/app
cmp ../out/bin/app turboprop-out/bin/app

exits 2 rebuild --profiles profiles --min-fit 0.9
says 'no percentage'
exits 1 rebuild --profiles profiles --binary build/app --compiler gcc
says 'made with clang'
exits 1 rebuild --profiles profiles --binary build/app --compiler clang-19
says 'a newer clang made it'
echo '<<<<<<< HEAD' >>profiles/app/cc_profile.txt
exits 1 rebuild --profiles profiles --binary build/app
says 'is damaged at .<<<<<<< HEAD'
rm profiles/cspgo.profdata
exits 1 rebuild --profiles profiles
says 'lacks cspgo.profdata'
for edit in 'binaries = ["build/app", 0, "other"]' 'binaries = "build/app"' 'build = ["make"]' 'cspgo = "false"'; do
  jq ".$edit" ../out/profiles/manifest.json >profiles/manifest.json
  exits 1 rebuild --profiles profiles
  says "${edit%% *}. in .* is not (a list of strings|a string|true or false)"
done
echo '{"version": 99}' >profiles/manifest.json
exits 1 rebuild --profiles profiles
says 'Use a newer one'
exits 1 rebuild --profiles nowhere
says 'not there'

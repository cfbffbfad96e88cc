# shellcheck shell=bash
# Samples land in the right block however the binary was linked, and whatever it is called now.
. "$(dirname "$0")/layout.sh"

write_short_project
cat >shared_page.ld <<'END'
PHDRS { head PT_PHDR PHDRS; interp PT_INTERP; first PT_LOAD FILEHDR PHDRS; one PT_LOAD; two PT_LOAD; data PT_LOAD; dynamic PT_DYNAMIC; }
SECTIONS {
  . = SIZEOF_HEADERS; .interp : { *(.interp) } :first :interp
  .rodata : { *(.rodata*) } :first
  . += 0x10000; .text.one : { *(.text.step) } :one
  . += 0x20000; .text : { *(.text .text.*) } :two
  . += 0x10000; .data : { *(.data) } :data
  .dynamic : { *(.dynamic) } :data :dynamic
  .got : { *(.got) } :data
}
END
for flags in '-Wl,--build-id=sha1' '-no-pie -Wl,--build-id=md5' '-Wl,-z,max-page-size=65536' '-Wl,--build-id=none' \
  '-ffunction-sections -Wl,-T,shared_page.ld,-z,norelro' '-fuse-ld=bfd -static'; do
  rm -f ./*.data
  # shellcheck disable=SC2086 # a list of flags
  mapped 'my app' $flags project/*.c
  traced 'my app'
  layout 0 'my app' 'my app.trace'
  has_true_counts 'my app'
  converted cut_list 'my app' cut.txt
  expect 'my app' cut.txt
  "$tools/scenarios.py" names 'my app' 'my app.trace'
  ln -sf 'my app' link
  for file in same-*.data; do
    same 'my app' "$file"
    same link "$file"
  done
  layout 1 'my app' unknown-name.data
  says 'none of the [12] mappings' --profiled_binary_name '[0-9]+ branch records in [0-9]+ samples'
  same 'my app' unknown-name.data --profiled_binary_name 'old name'
  layout 1 'my app' elsewhere.data
  says 'none of the [0-9]+ branch records in the [0-9]+ samples'
  if [[ -e rebuilt.data ]]; then
    layout 1 'my app' rebuilt.data
    says 'was rebuilt since'
    layout 1 'my app' - < <(cat rebuilt.data)
    says 'was rebuilt since'
    same 'my app' rebuilt.data --ignore_build_id
  fi
done

# A program, two libraries and a plugin in one recording. A library's trace is that of a program linked like it.
arguments=() pairs=()
for name in app one.so two.so plugin.so; do
  sed "s/69069/$((RANDOM = ${#name}, RANDOM))/; s/% 5/% ${#name}/" project/step.c >variant.c
  mapped $name variant.c project/main.c "-Wl,-soname,$name"
  traced $name
  converted cut_list $name cut.txt
  layout 0 $name cut.txt
  mv cc.txt $name.expected
  arguments+=(--binary "$name" --cc_profile "$name.cc" --ld_profile "$name.ld")
  pairs+=("$name" "$name.trace")
done
"$tools/scenarios.py" several "${pairs[@]}"
exits 0 layout "${arguments[@]}" --profile - < <(cat several.data)
for name in app one.so two.so plugin.so; do cmp $name.cc $name.expected; done
exits 1 layout "${arguments[@]}" --profile cut.txt
says 'does not say which binary'

# A real library and its program, from one recording of turboprop's.
mapped libstep.so -shared -fPIC project/step.c
mapped user project/main.c ./libstep.so
exits 0 record --binary user --binary libstep.so -o recording -- ./user
exits 0 layout --profile recording --binary user --cc_profile user.cc --ld_profile user.ld \
  --binary libstep.so --cc_profile library.cc --ld_profile library.ld
has user.cc '^f main$'
has library.cc '^f step$' '^g 0:300,'

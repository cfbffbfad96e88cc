# shellcheck shell=bash
# Completion for bash. The words come from --help, so they are always those of the installed turboprop.
_turboprop() {
  local program=${COMP_WORDS[0]} current=${COMP_WORDS[COMP_CWORD]} command=("${COMP_WORDS[1]}") words=
  [[ ${command[0]} != profile ]] || command+=("${COMP_WORDS[2]:-}")
  if ((COMP_CWORD == 1)); then
    words=$("$program" --help | sed -n '/^Commands:/,/^$/s/^  \([a-z]*\).*/\1/p' | uniq)
  elif ((COMP_CWORD == ${#command[@]})); then
    words=$("$program" --help | sed -n 's/^  profile \([a-z]*\).*/\1/p')
  elif [[ $current == -* ]]; then
    words=$("$program" "${command[@]}" --help 2>/dev/null | sed -n 's/^  \(-., \)\{0,1\}\(--[a-z_-]*\).*/\2/p')
  elif [[ ${COMP_WORDS[COMP_CWORD - 1]} == --lto ]]; then
    words='thin full none'
  elif [[ ${COMP_WORDS[COMP_CWORD - 1]} == --export ]]; then
    words='pgo cspgo propeller'
  fi
  mapfile -t COMPREPLY < <(compgen -W "$words" -- "$current")
}
complete -o default -F _turboprop turboprop

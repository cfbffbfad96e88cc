#compdef turboprop
# The words come from --help, so they are always those of the installed turboprop.
local -a command choices
command=($words[2])
[[ $words[2] == profile ]] && command+=("$words[3]")
if ((CURRENT == 2)); then
  choices=($($words[1] --help | sed -n '/^Commands:/,/^$/s/^  \([a-z]*\).*/\1/p'))
elif ((CURRENT == $#command + 1)); then
  choices=($($words[1] --help | sed -n 's/^  profile \([a-z]*\).*/\1/p'))
elif [[ $PREFIX == -* ]]; then
  choices=($($words[1] $command --help 2>/dev/null | sed -n 's/^  \(-., \)\{0,1\}\(--[a-z_-]*\).*/\2/p'))
fi
compadd -a choices || _files

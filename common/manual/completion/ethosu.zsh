#compdef ethosu-cli ethosud
# Completion for ethosu-cli and ethosud, which know their own flags.
local -a lines
lines=("${(@f)$(${~words[1]} --complete "${(@)words[2,CURRENT-1]}" "$PREFIX" 2>/dev/null)}")
case $lines[1] in
  files) _files ;;
  folders) _files -/ ;;
  words)
    lines=("${(@)${(@)lines[2,-1]%$'\t'}/$'\t'/:}")
    _describe 'command, option or value' lines
    ;;
esac

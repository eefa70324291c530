# shellcheck shell=bash
# Completion for ethosu-cli and ethosud, which know their own flags.
_ethosu_complete() {
  local lines
  mapfile -t lines < <("${1/#\~\//$HOME/}" --complete "${COMP_WORDS[@]:1:COMP_CWORD}" 2>/dev/null)
  COMPREPLY=()
  case ${lines[0]-} in
    files) compopt -o default ;;
    folders) compopt -o dirnames ;;
    words)
      lines=("${lines[@]:1}")
      COMPREPLY=("${lines[@]%%$'\t'*}")
      ;;
  esac
}
complete -F _ethosu_complete ethosu-cli ethosud

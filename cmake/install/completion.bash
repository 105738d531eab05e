# shellcheck shell=bash
# Commands and options come from the program's own help. Anything else completes as a file name.
_deltabold() {
  local program=$1 word=$2 words=""
  if [[ $word == -* ]]; then
    words=$("$program" "${COMP_WORDS[@]:1:COMP_CWORD > 1}" --help 2>/dev/null | grep -E '^  -' | grep -oE -- '--[a-z_-]+')
  elif ((COMP_CWORD == 1)); then
    words=$("$program" --help 2>/dev/null | sed -nE 's/^  ([a-z][a-z-]*) .*/\1/p')
  fi
  mapfile -t COMPREPLY < <(compgen -W "$words" -- "$word")
}
complete -o default -F _deltabold deltabold

# ptyline's marks, runs and suggestions in zsh. The host fills in the @WORDS@; marks.ts describes the marks.
# This is the .zshenv of a private ZDOTDIR. It puts the user's back, so zsh reads their other files by itself.

# The secret is only here, inside a whole mark, so the holder also takes it out of what `functions` prints.
__ptyline_mark() {
  builtin emulate -L zsh -o no_xtrace
  builtin printf '@MARK@' "$1" >/dev/tty
}

# PROMPT_SP comes before every hook, so the host is told what to take off the end of the output.
__ptyline_end() {
  local code=$? eol
  [[ -o prompt_sp && -o prompt_cr ]] && eol=${(%%)${PROMPT_EOL_MARK-%B%S%#%s%b}}
  __ptyline_restore
  () {
    builtin emulate -L zsh -o no_xtrace
    (( __ptyline_ended )) || __ptyline_mark "end $code ${(qqqq)PWD} ${(qqqq)eol}"
    __ptyline_ended=1 __ptyline_env=()
    __ptyline_hook
  }
} 2>/dev/null

__ptyline_start() {
  __ptyline_restore
  () {
    builtin emulate -L zsh -o no_xtrace
    local line=${1:-$3}
    __ptyline_mark "start ${(qqqq)line[1,8192]} ${(qqqq)PWD}"
  } "$@"
} 2>/dev/null

__ptyline_prompt() {
  case $CONTEXT in
    start)
      (( __ptyline_ended )) || __ptyline_end
      builtin emulate -L zsh -o no_xtrace
      __ptyline_ended=0 __ptyline_filled=0
      __ptyline_mark "prompt ${(qqqq)PWD} ${(qqqq)HOME} fills"
      __ptyline_mark drawn
      ;;
    cont) __ptyline_mark more ;;
  esac
  return 0
} 2>/dev/null

# Sets `request` to the fields of one of the host's files.
__ptyline_fetch() { [[ -r $1 ]] && request=("${(@0)"$(<$1)"}") }

# A run: its id, the directory that it must find, its line, and the values of its variables.
__ptyline_read() {
  builtin emulate -L zsh -o no_xtrace
  local -a request
  __ptyline_fetch @REQUEST@ || return
  [[ $request[1] != $__ptyline_run ]] || return
  __ptyline_run=$request[1]
  if [[ -n $BUFFER || $CONTEXT != start || ${request[2]:-$PWD} != $PWD ]]; then
    __ptyline_mark "refuse $__ptyline_run ${(qqqq)PWD}"
    return 1
  fi
  BUFFER=$request[3] CURSOR=$#request[3] __ptyline_env=("${(@)request[4,-1]}")
  __ptyline_mark "accept $__ptyline_run ${(qqqq)PWD}"
}

# The line is parsed as it would be in a script. The options are the user's again before it runs.
__ptyline_load() {
  __ptyline_read || return 0
  __ptyline_without no_interactive_comments correct correct_all rc_quotes
  # zsh has read BANG_HIST for this line already, so history expansion gets characters that nobody types.
  __ptyline_histchars=$histchars histchars=$'\x1e\x1f#'
  builtin zle .accept-line
} 2>/dev/null

__ptyline_without() {
  local option
  for option; do
    [[ -o $option ]] && __ptyline_options+=($option) && builtin unsetopt $option
  done
  return 0
}

# A question starts no command, so it has a mark of its own.
__ptyline_question() {
  builtin emulate -L zsh -o no_xtrace -o extended_glob
  [[ $CONTEXT == start && $histchars[3] == '#' ]] || return
  [[ $BUFFER == [[:blank:]]#'#'([[:blank:]][^$'\n']#|'#')[[:space:]]# ]] || return
  __ptyline_mark "line ${(qqqq)BUFFER[1,8192]}"
}

# A question is a comment whatever the options say, and so is a remark at the end of a suggestion.
__ptyline_finish() {
  if __ptyline_question || (( __ptyline_filled )); then
    __ptyline_without no_interactive_comments
  fi
} 2>/dev/null

# A suggestion: its id and its line, which is left for the person to enter.
__ptyline_fill() {
  builtin emulate -L zsh -o no_xtrace
  local -a request
  __ptyline_fetch @FILL@ || return 0
  if [[ -n $BUFFER || $CONTEXT != start ]]; then
    __ptyline_mark "kept $request[1]"
    return 0
  fi
  [[ $KEYMAP != vicmd ]] || builtin zle .vi-insert
  BUFFER=$request[2] CURSOR=$#request[2] __ptyline_filled=1
  __ptyline_mark "filled $request[1]"
} 2>/dev/null

# No caller may use `emulate -L`, which would undo this on its return.
__ptyline_restore() {
  [[ -z ${__ptyline_options[*]-} ]] || builtin setopt "${__ptyline_options[@]}"
  [[ -z $__ptyline_histchars ]] || histchars=$__ptyline_histchars
  __ptyline_options=() __ptyline_histchars=
}

# Puts our hooks around the user's, again if they were displaced.
__ptyline_hook() {
  builtin emulate -L zsh -o no_xtrace
  precmd_functions=(__ptyline_end ${precmd_functions:#__ptyline_end})
  preexec_functions=(${preexec_functions:#__ptyline_start} __ptyline_start)
  [[ -o zle ]] || { __ptyline_mark off; return 0 }
  [[ $widgets[zle-line-init] == user:azhw:zle-line-init ]] || add-zle-hook-widget line-init __ptyline_prompt
  [[ $widgets[zle-line-finish] == user:azhw:zle-line-finish ]] || add-zle-hook-widget line-finish __ptyline_finish
  local keymap
  for keymap in main emacs viins vicmd; do
    builtin bindkey -M $keymap '\e[24;8~' __ptyline_load '\e[23;8~' __ptyline_fill
  done
}

__ptyline_install() {
  builtin emulate -L zsh -o no_xtrace
  builtin zmodload zsh/zle zsh/zleparameter
  builtin autoload -Uz add-zle-hook-widget
  builtin zle -N __ptyline_load
  builtin zle -N __ptyline_fill
  add-zle-hook-widget line-finish __ptyline_finish
  add-zle-hook-widget line-init __ptyline_prompt
  __ptyline_hook
} 2>/dev/null

typeset -g __ptyline_ended=1 __ptyline_filled=0 __ptyline_histchars= __ptyline_run=
typeset -gaH __ptyline_env __ptyline_options
__ptyline_mark hello
# This runs just before the first prompt, whatever the user's files do to the hooks.
builtin sched +0 __ptyline_install
@STARTUP@

# ptyline's marks, runs and suggestions in bash 4.4 and later. The host fills in the @WORDS@; marks.ts describes the marks.
# Functions come before the user's files, whose aliases must not reach into them.

# The secret is only here, inside a whole mark, so the holder also takes it out of what `set` and `declare -f` print.
__ptyline_format() { builtin printf -v "$1" '@MARK@' "$2"; }

__ptyline_untraced() {
  local flags=${-//[^ax]/} mark
  set +ax
  "$@"
  [[ -z $flags ]] || set "-$flags"
}

__ptyline_write() {
  __ptyline_format mark "$1"
  builtin printf %s "$mark" >/dev/tty || :
}

__ptyline_mark() { __ptyline_untraced __ptyline_write "$1"; }

# A prompt string cannot call a function without a fork, so these two marks wait in variables. PS0 wipes both.
__ptyline_arm() {
  __ptyline_format __ptyline_start start
  __ptyline_format mark drawn
  __ptyline_drawn=$'\001'$mark$'\002'
  export -n __ptyline_start __ptyline_drawn
}

__ptyline_end() {
  local status=$?
  if [[ $__ptyline_ended == no ]]; then
    __ptyline_ended=yes
    __ptyline_mark "end $status ${PWD+${PWD@Q}}"
  fi
  return $status
}

__ptyline_prompt() {
  __ptyline_end || :
  __ptyline_ended=no __ptyline_env=()
  [[ -z $__ptyline_histexpand ]] || set -H
  [[ -z $__ptyline_nocomments ]] || shopt -u interactive_comments
  __ptyline_histexpand= __ptyline_nocomments= __ptyline_more=
  __ptyline_hook
  local cwd=${PWD-} home=${HOME-} drawn='${__ptyline_drawn+${__ptyline_drawn#0}}'
  local start='${__ptyline_start+${__ptyline_start#0}${__ptyline_env:0:(__ptyline_start=__ptyline_drawn=0)}}'
  PS0=${PS0-} PS1=${PS1-}
  PS0=${PS0//"$start"/} PS1=${PS1//"$drawn"/}
  # Descriptor 3 is where bash writes its prompts. Anywhere but the terminal, they would give the secret away.
  if [[ -t 3 && (-o emacs || -o vi) ]] && shopt -q promptvars; then
    __ptyline_env=('') PS0+=$start PS1+=$drawn
    __ptyline_untraced __ptyline_arm
    __ptyline_mark "prompt ${cwd@Q} ${home@Q} fills"
  else
    __ptyline_mark off
  fi
  # bash-preexec takes the command after this call for the user's.
  ! declare -F __bp_interactive_mode >/dev/null || __bp_interactive_mode
}

# Puts our hooks around the user's, again if they were displaced. bash-preexec knows a hook by a line of its own.
__ptyline_hook() {
  local first=$'{\n__ptyline_end "$_"\n} 2>/dev/null && : __ptyline_ "$_"'
  local last=$'{\n__ptyline_prompt\n} 3>&2 2>/dev/null' own=${PROMPT_COMMAND-} index
  [[ $own == "$first"* ]] || own=$first$'\n'${own//"$first"/:}
  if ((BASH_VERSINFO[0] * 100 + BASH_VERSINFO[1] < 501)); then
    [[ $own == *"$last" ]] || own=${own//"$last"/:}$'\n'$last
    PROMPT_COMMAND=$own
    export -n PROMPT_COMMAND
    return
  fi
  PROMPT_COMMAND[0]=$own
  [[ ${PROMPT_COMMAND[-1]} != "$last" ]] || return 0
  for index in "${!PROMPT_COMMAND[@]}"; do
    [[ ${PROMPT_COMMAND[index]} != "$last" ]] || unset 'PROMPT_COMMAND[index]'
  done
  PROMPT_COMMAND+=("$last")
}

# The line comes from the editor, since history may be off or may ignore it.
__ptyline_enter() {
  # A command has removed our hooks. Its exit code is gone, and no later one may pass for it.
  if [[ ${PROMPT_COMMAND[*]-} != *__ptyline_prompt* ]]; then
    __ptyline_ended=yes
    __ptyline_hook
  fi
  [[ ${__ptyline_start-0} != 0 ]] || return 0
  local line=${READLINE_LINE:0:8192}
  __ptyline_mark "line ${line@Q}"
  [[ -n $__ptyline_more ]] || __ptyline_question "$READLINE_LINE"
  __ptyline_more=yes
}

# A question is a comment whatever the options say. They are the user's again at the next prompt.
__ptyline_question() {
  local line=${1#"${1%%[![:blank:]]*}"}
  [[ ($line == '#'[[:blank:]]* || $line == '##') && $line != *$'\n'*[![:space:]]* ]] || return 0
  shopt -q interactive_comments || __ptyline_nocomments=yes
  [[ $- != *H* ]] || __ptyline_histexpand=yes
  shopt -s interactive_comments
  set +H
}

# Sets `request` to the fields of one of the host's files.
__ptyline_fetch() { mapfile -d '' request <"$1"; }

# A suggestion: its id and its line, which is left for the person to enter.
__ptyline_fill() {
  local request=()
  [[ ${__ptyline_start-0} != 0 ]] && __ptyline_fetch @FILL@ || return 0
  if [[ -n $READLINE_LINE$__ptyline_more ]]; then
    __ptyline_mark "kept ${request[0]}"
    return
  fi
  # Some versions count the point in bytes.
  READLINE_LINE=${request[1]} READLINE_POINT=$((4 * ${#request[1]}))
  __ptyline_mark "filled ${request[0]}"
}

# A run: its id, the directory that it must find, its line, and the values of its variables.
__ptyline_load() {
  local request=() cwd=${PWD-}
  __ptyline_bind '"\e[7772~": redraw-current-line'
  [[ ${__ptyline_start-0} != 0 ]] && __ptyline_fetch @REQUEST@ || return 0
  [[ ${request[0]} != "$__ptyline_run" ]] || return 0
  __ptyline_run=${request[0]}
  if [[ -n $READLINE_LINE || ${request[1]:-$cwd} != "$cwd" ]]; then
    __ptyline_mark "refuse $__ptyline_run ${cwd@Q}"
    return
  fi
  READLINE_LINE=${request[2]} READLINE_POINT=${#request[2]} __ptyline_env=('' "${request[@]:3}")
  if [[ $- == *H* && $READLINE_LINE == *["${histchars:-!^}"]* ]]; then
    __ptyline_histexpand=yes
    set +H
  fi
  __ptyline_bind '"\e[7772~": accept-line'
  __ptyline_mark "accept $__ptyline_run ${cwd@Q}"
}

__ptyline_bind() {
  local keymap
  for keymap in emacs vi-insert vi-command; do builtin bind -m $keymap "$@"; done
}

# Keeps our hooks out of the user's DEBUG trap, given as `trap -p` prints it. `case` leaves $? and $_ alone.
__ptyline_hide() {
  [[ -n $1 && $1 != *__ptyline_* ]] || return 0
  eval "set -- $1"
  [[ -z $3 ]] || trap -- "case \$BASH_COMMAND in *__ptyline_*) ;; *) eval ${3@Q} ;; esac" DEBUG
}

__ptyline_install() {
  if ((BASH_VERSINFO[0] * 100 + BASH_VERSINFO[1] < 404)) || [[ ! -o emacs && ! -o vi ]]; then
    __ptyline_mark off
    return
  fi
  __ptyline_ended=yes __ptyline_run= __ptyline_histexpand= __ptyline_nocomments= __ptyline_more=
  local keymap key keys=$'\n'
  for keymap in emacs vi-insert vi-command; do
    builtin bind -m $keymap -x '"\e[7771~": { __ptyline_load "$_"; } 2>/dev/null'
    builtin bind -m $keymap -x '"\e[7773~": { __ptyline_enter "$_"; } 2>/dev/null'
    builtin bind -m $keymap -x '"\e[7775~": { __ptyline_fill "$_"; } 2>/dev/null'
    # Enter stays the user's own where they have bound it to something else.
    keys=$(builtin bind -m $keymap -q accept-line) || :
    for key in '"\C-m"' '"\C-j"'; do
      [[ $keys != *"$key"* ]] || builtin bind -m $keymap "$key"': "\e[7773~\e[7774~"'
    done
  done
  __ptyline_bind '"\e[24;8~": "\e[7771~\e[7772~"' '"\e[23;8~": "\e[7775~"' '"\e[7774~": accept-line'
  __ptyline_hook
  __ptyline_hide "$1"
}

export -nf __ptyline_format
__ptyline_mark hello
@STARTUP@
{ __ptyline_install "$(trap -p DEBUG)"; } 2>/dev/null

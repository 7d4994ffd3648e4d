# ptyline's marks, runs and suggestions in fish 3.4 and later. The host fills in the @WORDS@; marks.ts describes the marks.

# The secret is only here, inside a whole mark, so the holder also takes it out of what `functions` prints.
function __ptyline_format
    set -l fish_trace
    set -l words \"(string escape --style=url -- $argv[2..-1])\"
    builtin printf '@MARK@' "$argv[1] $words"
end

function __ptyline_mark
    __ptyline_format $argv >/dev/tty
end

if string match -qr '^([0-2]|3\.[0-3])\.' -- $version
    __ptyline_mark off
    exit
end
__ptyline_mark hello

function __ptyline_count_stopped
    count (jobs | string match -r '\tstopped\t')
end

function __ptyline_start --on-event fish_preexec
    # Commands see the user's own prompt, which they may copy or save.
    if functions -q __ptyline_own_prompt
        functions -e fish_prompt
        functions -c __ptyline_own_prompt fish_prompt
        functions -e __ptyline_own_prompt
    end
    set -g __ptyline_generation $status_generation
    set -g __ptyline_stopped (__ptyline_count_stopped)
    __ptyline_mark start (string sub -l 8192 -- $argv[1] | string collect -a) $PWD
end

function __ptyline_end --on-event fish_postexec
    set -l code $status
    # `set`, and a job that goes to the background, succeed and leave the last command's status in place.
    test "$status_generation" = "$__ptyline_generation" && set code 0
    # fish gives a suspended job no status. This is 128 + SIGTSTP, as other shells say on Linux.
    test $code = 0 && test (__ptyline_count_stopped) -gt "0$__ptyline_stopped" && set code 148
    set -q __ptyline_return && builtin cd $__ptyline_return
    set -e __ptyline_return
    set -e __ptyline_env
    __ptyline_mark end $code $PWD
end

# Handlers run in the order of their definition. What the user's print after a command is not its output.
for __ptyline_handler in (functions --handlers | string replace -rf '^fish_postexec (?!__ptyline_)' '')
    functions -- $__ptyline_handler | source
end
set -e __ptyline_handler

function __ptyline_prompt --on-event fish_prompt
    # `read` fires this event too.
    status stack-trace | string match -qr '^\s+called on line' && return
    if not functions -q __ptyline_own_prompt
        functions -q fish_prompt || function fish_prompt
        end
        functions -c fish_prompt __ptyline_own_prompt
        function fish_prompt
            set -l fish_trace
            set -l lines (__ptyline_own_prompt)
            builtin printf %s (string join \n -- $lines | string collect)
            __ptyline_format drawn
        end
    end
    # This puts it after any handler that the user has defined since.
    functions __ptyline_start | source
    set -l keys ctrl-alt-shift-f12 ctrl-alt-shift-f11
    string match -q '3.*' -- $version && set keys \e'[24;8~' \e'[23;8~'
    for mode in default insert visual replace
        bind -M $mode $keys[1] __ptyline_load
        bind -M $mode $keys[2] __ptyline_fill
    end
    __ptyline_mark prompt $PWD "$HOME" fills
end

# The fields of one of the host's files.
function __ptyline_fetch
    test -r $argv[1] && string split0 <$argv[1]
end

# A suggestion: its id and its line, which is left for the person to enter.
function __ptyline_fill
    set -l request (__ptyline_fetch @FILL@)
    set -q request[1] || return
    set -l typed (commandline)
    if test -n "$typed"
        __ptyline_mark kept $request[1]
        return
    end
    string match -qr '_(vi|hybrid)_' -- "$fish_key_bindings" && set fish_bind_mode insert
    commandline -r -- $request[2]
    commandline -f repaint-mode
    __ptyline_mark filled $request[1]
end

# fish has no subshell, so a run's directory is undone when it ends.
function __ptyline_cd
    set -g __ptyline_return $PWD
    builtin cd $argv[1]
end

# A run: its id, the directory that it must find, its line, and the values of its variables.
function __ptyline_load
    set -l request (__ptyline_fetch @REQUEST@)
    set -q request[1] || return
    test "$request[1]" != "$__ptyline_run" || return
    set -g __ptyline_run $request[1]
    set -l typed (commandline)
    if test -n "$typed" || not contains -- "$request[2]" '' $PWD
        __ptyline_mark refuse $request[1] $PWD
        return
    end
    set -g __ptyline_env $request[4..-1]
    commandline -r -- $request[3]
    # fish would keep a line that it cannot parse in the editor, expand an abbreviation, or echo control bytes as they are.
    if not commandline --is-valid || abbr -q -- (commandline -o) || string match -qr '[\x01-\x08\x0b-\x1f\x7f-\x9f]' -- $request[3]
        commandline -r -- "eval "(string escape -- $request[3])
    end
    __ptyline_mark accept $request[1] $PWD
    string match -qr '_(vi|hybrid)_' -- "$fish_key_bindings" && set fish_bind_mode insert
    commandline -f execute
end

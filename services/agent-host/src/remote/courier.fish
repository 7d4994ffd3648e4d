# Takes the place of the files that a shell on the host reads. courier.ts describes the exchange.
function __ptyline_fetch
    set -l fish_trace
    if test -z "$__ptyline_parcel"
        set -l key ctrl-alt-shift-f10
        string match -q '3.*' -- $version && set key \e'[21;8~'
        bind -M $fish_bind_mode $key __ptyline_receive
        __ptyline_mark fetch $argv[1]
        return
    end
    builtin printf %b (string replace -a , '\x00' -- $__ptyline_parcel) | string split0
    set -e __ptyline_parcel
end

# On a terminal, fish's own `read` starts an editor, which echoes.
function __ptyline_receive
    set -l fish_trace
    set -l length (command dd bs=1 count=8 </dev/tty 2>/dev/null | string trim -l -c 0)
    set -g __ptyline_parcel (command dd bs=1 count=$length </dev/tty 2>/dev/null)
end

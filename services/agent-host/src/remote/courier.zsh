# Takes the place of the files that a shell on the host reads. courier.ts describes the exchange.
__ptyline_fetch() {
  if [[ -z $__ptyline_parcel ]]; then
    builtin zle -N __ptyline_receive
    builtin bindkey -M $KEYMAP '\e[21;8~' __ptyline_receive
    __ptyline_mark "fetch $1"
    return 1
  fi
  request=("${(@s:,:)__ptyline_parcel}") __ptyline_parcel=
  request=("${(@g::)request}")
}

__ptyline_receive() {
  builtin emulate -L zsh -o no_xtrace
  local length
  builtin read -k 8 length && builtin read -k $((10#$length)) __ptyline_parcel
} 2>/dev/null

typeset -gH __ptyline_parcel=

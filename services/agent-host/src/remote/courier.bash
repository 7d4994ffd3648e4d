# Takes the place of the files that a shell on the host reads. courier.ts describes the exchange.
__ptyline_fetch() {
  if [[ -z ${__ptyline_parcel-} ]]; then
    __ptyline_bind -x '"\e[7776~": { __ptyline_receive "$_"; } 2>/dev/null'
    __ptyline_bind '"\e[21;8~": "\e[7776~"'
    __ptyline_mark "fetch $1"
    return 1
  fi
  local IFS=, field fields=()
  fields=($__ptyline_parcel) __ptyline_parcel= request=()
  for field in "${fields[@]}"; do
    builtin printf -v field %b "$field"
    request+=("$field")
  done
}

__ptyline_receive() {
  local length
  builtin read -rsN8 length && builtin read -rsN $((10#$length)) __ptyline_parcel
  export -n __ptyline_parcel
}

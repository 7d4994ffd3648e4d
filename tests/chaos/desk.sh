# The program that people share. It prints numbered lines and echoes what is typed, and keeps its own copy of both in
# the files `printed` and `typed`. The driver steers it with the files `rest` and `burst`.
stty raw -echo
exec 3<&0 4<> <(:)

count() {
  for ((line = 1; ; line++)); do
    # Lines of 64 bytes, so that no echo lands inside one. There is more than a holder keeps while its disk is full.
    if [[ -e burst ]]; then
      rm burst
      awk -v line=$line 'BEGIN { for (i = 1; i <= 10000; i++) printf "burst %08d %047d\r\n", line, i }'
    fi
    printf 'line %d\r\n' $line
    if [[ -e rest ]]; then
      : >resting
      while [[ -e rest ]]; do read -rt 0.1 -u 4; done
    fi
    read -rt 0.1 -u 4
  done
}

{ count & tee typed <&3; } | tee printed

/**
 * What runs on the far side around a command of `ssh run`. Without a terminal, closing a channel ends nothing there,
 * so its stdin is kept open as a lifeline: when that closes, the command's process group is ended. The command's own
 * stdin comes by a second channel and a FIFO, and ends only on a word from the lifeline, so a cut never looks like its end.
 */
import { quote } from '../shell/quote.ts';
import { inPosixShell } from './signals.ts';

/** The lifeline's word for the end of stdin. Any other line names the FIFO. */
export const END = 'end';
/** The feeder's exit code once the command has closed its stdin. */
export const UNWANTED = 8;
const DIRECTORY = '${TMPDIR:-/tmp}';

/** It greets on both streams, and evaluates one line of stdin. */
export function supervisor(nonce: string): string {
  return inPosixShell([`echo ${nonce}`, `echo ${nonce} >&2`, 'IFS= read -r c && eval "$(printf %b "$c")"']);
}

/** That line. The command is the login shell's to parse, as it is with ssh. */
export function supervised(command: string): string {
  const script = `exec 3>&2 4<&0 2>/dev/null
trap : INT TERM
{ (
  trap '' INT TERM
  exec <&4 3>&- 4<&-
  f=
  while read -r c; do
    if [ "$c" = ${END} ]; then exec >/dev/null; else f=${DIRECTORY}/$c; mkfifo -m 600 "$f" && { cat "$f" & }; fi
  done
  [ -z "$f" ] || rm -f "$f"
  kill -0 $$ && for c in INT TERM KILL; do kill -$c -$$; sleep 1; done
  [ -z "$f" ] || kill -KILL $!
) & } | (exec "\${SHELL:-sh}" -c ${quote('bash', command.replace(/^[-+]/, ' $&'))} 2>&3 3>&- 4<&-)
exit $?`;
  const escaped = Buffer.from(script)
    .toString('latin1')
    .replace(/[^ -[\]-~]/g, (byte) => `\\0${byte.charCodeAt(0).toString(8).padStart(3, '0')}`);
  return `${escaped}\n`;
}

/** The second channel's command. It reads the FIFO's name, which `ps` must not show beforehand, and copies the rest there. */
export const FEEDER = inPosixShell([
  'read -r c',
  `f=${DIRECTORY}/$c`,
  'for c in 1 2 3 4 5; do [ -p "$f" ] || sleep 1; done',
  `[ -p "$f" ] && [ -O "$f" ] || { echo "mkfifo made nothing in ${DIRECTORY}" >&2; exit 1; }`,
  'exec >"$f"',
  'rm -f "$f"',
  `cat || exit ${UNWANTED}`,
]);

/** From ssh's log, whether it used a master or a connection of its own. */
export function exitStatusIn(log: string): number | null {
  const [, status] = /^debug\d: (?:Received exit status from master|Exit status) (\d+)\r?$/m.exec(log) ?? [];
  return status === undefined ? null : Number(status);
}

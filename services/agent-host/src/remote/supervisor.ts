/**
 * What runs on the far side around a command of `ssh run`. Without a terminal, closing a channel ends nothing there,
 * so its stdin is kept open as a lifeline: when that closes, the command's process group is ended.
 */
import { quote } from '../shell/quote.ts';
import { inPosixShell } from './signals.ts';

/** Bytes of stdin to a line. Escaped, they fit in an argument, for a shell whose printf is a program. */
const LINE = 16 * 1024;

/** It greets on both streams, and evaluates one line of stdin. */
export function supervisor(nonce: string): string {
  return inPosixShell([`echo ${nonce}`, `echo ${nonce} >&2`, 'IFS= read -r c && eval "$(printf %b "$c")"']);
}

/**
 * That line, and then the command's own stdin, which is read whole first: so the lifeline is free, and a command never
 * gets a part of it. The command is the login shell's to parse, as it is with ssh.
 */
export function supervised(command: string, stdin: Buffer): string {
  const lines = Array.from({ length: Math.ceil(stdin.length / LINE) }, (_, at) =>
    stdin.subarray(at * LINE, (at + 1) * LINE),
  );
  const [feed, empty] = lines.length > 0 ? ['for c do printf %b "$c"; done 3>&- 4<&- | ', ''] : ['', '</dev/null'];
  const script = `while [ $# -lt ${lines.length} ]; do IFS= read -r c || exit; set -- "$@" "$c"; done
exec 3>&2 4<&0 2>/dev/null
(read -r c <&4; trap '' USR1 INT TERM; for c in INT TERM KILL; do kill -$c -$$; sleep 1; done) >/dev/null 3>&- &
trap : INT TERM
${feed}(exec "\${SHELL:-sh}" -c ${quote('bash', command.replace(/^[-+]/, ' $&'))} ${empty} 2>&3 3>&- 4<&-)
c=$?
kill -USR1 $!
exit $c`;
  return [Buffer.from(script), ...lines].map(asLine).join('');
}

/** For `printf %b`. */
function asLine(bytes: Buffer): string {
  const escaped = bytes
    .toString('latin1')
    .replace(/[^ -[\]-~]/g, (byte) => `\\0${byte.charCodeAt(0).toString(8).padStart(3, '0')}`);
  return `${escaped}\n`;
}

/** From ssh's log, whether it used a master or a connection of its own. */
export function exitStatusIn(log: string): number | null {
  const [, status] = /^debug\d: (?:Received exit status from master|Exit status) (\d+)\r?$/m.exec(log) ?? [];
  return status === undefined ? null : Number(status);
}

/**
 * What runs on the far side around a command of `ssh run`. Without a terminal, closing a channel ends nothing there,
 * so its stdin is kept open as a lifeline: when that closes, the command's process group is ended.
 */
import { quote } from '../shell/quote.ts';
import { inPosixShell } from './signals.ts';

/** It greets on both streams, and evaluates one line of stdin. */
export function supervisor(nonce: string): string {
  return inPosixShell([`echo ${nonce}`, `echo ${nonce} >&2`, 'IFS= read -r c && eval "$(printf %b "$c")"']);
}

/** That line. The command is the login shell's to parse, as it is with ssh. */
export function supervised(command: string): string {
  const script = `exec 3>&2 4<&0 2>/dev/null
(read -r c <&4; trap '' USR1 INT TERM; for c in INT TERM KILL; do kill -$c -$$; sleep 1; done) >/dev/null 3>&- &
trap : INT TERM
(exec "\${SHELL:-sh}" -c ${quote('bash', command.replace(/^[-+]/, ' $&'))} </dev/null 2>&3 3>&- 4<&-)
c=$?
kill -USR1 $!
exit $c`;
  const escaped = Buffer.from(script)
    .toString('latin1')
    .replace(/[^ -[\]-~]/g, (byte) => `\\0${byte.charCodeAt(0).toString(8).padStart(3, '0')}`);
  return `${escaped}\n`;
}

/** From ssh's log, whether it used a master or a connection of its own. */
export function exitStatusIn(log: string): number | null {
  const [, status] = /^debug\d: (?:Received exit status from master|Exit status) (\d+)\r?$/m.exec(log) ?? [];
  return status === undefined ? null : Number(status);
}

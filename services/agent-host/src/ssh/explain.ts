import { PtylineError, type SshDial } from '@ptyline/protocol';

/** A server's banner and prompts are its own text, and go into messages. */
export const tidy = (text: string): string =>
  text
    .replace(/[\p{Cc}\p{Cf}\s]+/gu, ' ')
    .trim()
    .slice(0, 200);

export const lastLine = (text: string): string => tidy(text.trim().split('\n').at(-1) ?? '');

export function changedKey(server: string, remove: string): PtylineError {
  return new PtylineError(
    'host_key_changed',
    `The key of ${server} has changed, so nothing was sent to it. Someone may be intercepting the connection. If the change is expected, remove the old key on the host with: ${remove}`,
  );
}

/** The first that matches. A jump's failure is followed by that of the ssh which waited for it, so causes come first. */
const CAUSES: [RegExp, (...groups: string[]) => string][] = [
  [
    /^(\/.* line \d+: (?:[Bb]ad|[Uu]nsupported|[Ii]nvalid|[Mm]issing|no argument|keyword) .*|Bad owner or permissions on .*)$/m,
    (line) => `the ssh config is wrong: ${line}`,
  ],
  [/Could not resolve hostname (\S+): /, (name) => `the name ${name} is unknown there. Check its spelling`],
  [
    /connect to host (\S+) port (\d+): Connection refused/,
    (name, port) => `${name} refused the connection on port ${port}. Check the port, and that sshd is running`,
  ],
  [
    /(?:connect to host|Connection to) (\S+) port (\d+):? (?:Connection |Operation )?timed out/,
    (name, port) => `the connection to ${name === 'UNKNOWN' ? 'it' : `${name} port ${port}`} timed out`,
  ],
  [/timed out during banner exchange/, () => 'the connection timed out before the server greeted'],
  [/connect to host (\S+) port \d+: (.*)/, (name, why) => `${name} is out of reach (${why})`],
  [/channel 0: open failed: (.*)/, (why) => `the jump host could not reach it (${why})`],
  [/Timeout, server (\S+) not responding/, (name) => `${name} stopped answering`],
  [
    /Permissions \d+ for '(.*)' are too open[^]*Permission denied/,
    (key) => `ssh ignores the key ${key}, since others can read it. Run chmod 600 on it`,
  ],
  [/Load key "(.*)": (.*)[^]*Permission denied/, (key, why) => `ssh cannot load the key ${key} (${why})`],
  [/no such identity: (.*): [^]*Permission denied/, (key) => `there is no key file ${key}`],
  [
    /^(\S+): Permission denied \((.*)\)/m,
    (who, ways) => `the login as ${who} was refused. Check the user and the key; the server takes ${ways}`,
  ],
  [/Too many authentication failures/, () => 'the server refused too many keys. Name the right one with --identity'],
  [/^(Unable to negotiate .*)/m, (line) => line],
  [/^(.* host key for .* revoked.*)/im, (line) => line],
  [/^Host key verification failed/m, () => 'its key is not trusted'],
  [/^(?:kex_exchange_identification|banner exchange): /m, () => 'the other end hung up, or is no SSH server'],
  [/^Received disconnect from \S+ port \d+:\d+: (.*)/m, (why) => `the server ended the connection (${why})`],
  [
    /^(?:client_loop: send disconnect|Connection (?:closed|reset) by |Connection to \S+ closed by remote|Read from remote)/m,
    () => 'the connection was cut',
  ],
];

/** Names ssh's own failure from what it printed. Null if it printed none that is known. */
export function explainSsh(stderr: string, dial?: Pick<SshDial, 'name'>): PtylineError | null {
  const text = stderr.replaceAll('\r', '');
  if (text.includes('REMOTE HOST IDENTIFICATION HAS CHANGED')) {
    // The last ones, since a jump host's banner comes earlier.
    const server = [...text.matchAll(/ost key for (\S+) has changed/g)].at(-1)?.[1] ?? 'the server';
    const file = [...text.matchAll(/^Offending \S+ key in (.*):\d+$/gm)].at(-1)?.[1] ?? '~/.ssh/known_hosts';
    return changedKey(tidy(server), `ssh-keygen -f ${word(file)} -R ${word(server)}`);
  }
  for (const [pattern, say] of CAUSES) {
    const [matched, ...groups] = pattern.exec(text) ?? [];
    if (matched) return failed(dial, say(...groups.map(tidy)));
  }
  return null;
}

export const word = (text: string): string => `'${tidy(text).replaceAll("'", "'\\''")}'`;

export function failed(dial: Pick<SshDial, 'name'> | undefined, why: string): PtylineError {
  // A full stop would be copied with a command.
  const end = /\.$|: ptyline /.test(why) ? '' : '.';
  return new PtylineError('ssh_failed', `ssh${dial ? ` to ${dial.name}` : ''} failed: ${why}${end}`);
}

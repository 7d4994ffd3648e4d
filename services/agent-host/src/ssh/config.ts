import { existsSync, rmSync } from 'node:fs';
import { homedir, userInfo } from 'node:os';
import { join } from 'node:path';
import { PtylineError, type SshDial } from '@ptyline/protocol';
import { replaceFile } from '@ptyline/system';
import { explainSsh, failed, lastLine } from './explain.ts';
import { run, type Command } from './program.ts';

const MOST_HOPS = 10;

/** ssh takes the first value that it reads. These come before the user's config, and unlike `-o` they reach jumps too. */
const RULES = [
  'StrictHostKeyChecking ask',
  'NoHostAuthenticationForLocalhost no',
  'CheckHostIP no',
  'FingerprintHash sha256',
  'VisualHostKey no',
  'BatchMode no',
  'LogLevel INFO',
  'AddKeysToAgent no',
  'PermitLocalCommand no',
  'EscapeChar none',
  'RemoteCommand none',
  'RequestTTY no',
  'SessionType default',
  'StdinNull no',
  'ForkAfterAuthentication no',
  'ClearAllForwardings yes',
  'ForwardX11 no',
  'ControlMaster no',
  'ControlPath none',
  'ControlPersist no',
];
/** These come after it. */
const DEFAULTS = ['ConnectTimeout 15', 'ServerAliveInterval 10', 'ServerAliveCountMax 3'];

export const expandHome = (path: string): string => path.replace(/^~(?=\/|$)/, homedir);

/** The user's config. As with `ssh -F`, one that was `chosen` replaces the system's too. */
export function userConfig(chosen: string | null): string {
  if (chosen === null) {
    const inHome = join(homedir(), '.ssh/config');
    // ssh itself goes by the passwd entry, which a service's HOME may differ from.
    return existsSync(inHome) ? inHome : join(userInfo().homedir, '.ssh/config');
  }
  const file = expandHome(chosen);
  if (existsSync(file)) return file;
  throw new PtylineError('ssh_failed', `The host has no file ${file}, which its PTYLINE_SSH_CONFIG names.`);
}

/** A profile as options. Each value is a word of its own after its flag. */
export function optionsOf({ user, port, jump, identity, secret }: SshDial): string[] {
  const key = identity && expandHome(identity);
  if (key && !existsSync(key))
    throw new PtylineError('ssh_failed', `The host has no key file ${key}. Name one that is there with --identity.`);
  return [
    ...(user ? ['-l', user] : []),
    ...(port ? ['-p', String(port)] : []),
    ...(jump ? ['-J', jump] : []),
    ...(key ? ['-i', key, '-o', 'IdentitiesOnly=yes'] : []),
    // An agent's many keys could use up the server's tries first.
    ...(secret?.kind === 'password' && !key
      ? ['-o', 'PreferredAuthentications=password,keyboard-interactive,publickey']
      : []),
  ];
}

const quoted = (text: string): string => `"${text.replace(/["\\]/g, '\\$&')}"`;

export interface Rules {
  /** Where to write them. */
  file: string;
  chosen: string | null;
  /** For servers whose keys the user's config throws away. */
  knownHosts: string;
}

/** Writes the config that a dial is made under: our rules around the user's own. */
export async function writeRules(ssh: Omit<Command, 'args'>, dial: SshDial, rules: Rules): Promise<void> {
  const files = [userConfig(rules.chosen), ...(rules.chosen === null ? ['/etc/ssh/ssh_config'] : [])];
  const includes = files.map((file) => `Include ${quoted(file.replace(/[*?[\\]/g, '\\$&'))}`);
  const write = (file: string, forgetful: string[]): void => {
    const kept = forgetful.flatMap((name) => [`Host ${quoted(name)}`, `UserKnownHostsFile ${rules.knownHosts}`]);
    replaceFile(file, [...RULES, ...kept, 'Host *', ...includes, ...DEFAULTS, ''].join('\n'), false);
  };
  const trial = `${rules.file}.trial`;
  write(trial, []);

  const forgetful: string[] = [];
  let hop: Hop | null = { name: dial.target, options: optionsOf(dial) };
  for (let count = 0; hop; count++) {
    if (count > MOST_HOPS) throw failed(dial, `its jump hosts go in a circle. Check ProxyJump in ${files[0]}`);
    const { code, stdout, stderr } = await run({ ...ssh, args: ['-G', '-F', trial, ...hop.options, '--', hop.name] });
    // A jump may be written with tokens, which only the real dial fills in.
    if (code !== 0 && count === 0)
      throw explainSsh(stderr, dial) ?? failed(dial, lastLine(stderr) || `ssh cannot use ${files[0]}`);
    if (/^userknownhostsfile (\/dev\/null|none)( |$)/m.test(stdout)) forgetful.push(hop.name);
    hop = lastHop(/^proxyjump (.*)$/m.exec(stdout)?.[1]);
  }
  write(rules.file, forgetful);
  rmSync(trial);
}

interface Hop {
  name: string;
  options: string[];
}

/** As ssh dials the last of some jump hosts: through those before it. */
function lastHop(jumps: string | undefined): Hop | null {
  if (!jumps) return null;
  const [, earlier, user, name = '', port] =
    /^(?:(.*),)?(?:ssh:\/\/)?(?:(.*)@)?\[?(.*?)\]?(?::(\d+))?$/.exec(jumps) ?? [];
  const flags = Object.entries({ '-J': earlier, '-l': user, '-p': port });
  return { name, options: flags.flatMap(([flag, value]) => (value ? [flag, value] : [])) };
}

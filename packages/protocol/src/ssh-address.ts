import { z } from 'zod';
import { PtylineError } from './errors.ts';

/*
 * ssh puts a name and a user into a ProxyCommand, and a jump host into a command of its own, without quoting. It expands
 * `%` and `${}` in a key's path. So each field is held to characters that mean nothing to a shell or to ssh.
 */
const NAME = /^[\p{L}\p{N}_][\p{L}\p{M}\p{N}_.+-]*$/u;
const USER = /^[\p{L}\p{N}_][\p{L}\p{M}\p{N}_.+@-]*$/u;
const PORTS = 'a port is a whole number from 1 to 65535';
const MOST_JUMPS = 8;

export interface SshAddress {
  target: string;
  user: string | null;
  port: number | null;
}

const isIpv6 = (text: string): boolean => /^[\da-f:.]+$/i.test(text) && z.ipv6().safeParse(text).success;

const target = z
  .string()
  .max(255)
  .refine(
    (text) => NAME.test(text) || isIpv6(text),
    'a server is an IP address, or a name of letters, digits, "_", ".", "+" and "-" that starts with a letter or digit',
  );
const user = z
  .string()
  .max(255)
  .regex(USER, 'a user is letters, digits, "_", ".", "+", "@" and "-". Set any other in the ssh config');
const port = z.int(PORTS).min(1, PORTS).max(65_535, PORTS);
const address = z.object({ target, user: user.nullable(), port: port.nullable() });

function split(text: string): SshAddress {
  const bare = /^ssh:\/\//i.test(text) ? text.slice('ssh://'.length).replace(/\/$/, '').replaceAll('%40', '@') : text;
  const at = bare.lastIndexOf('@');
  const rest = bare.slice(at + 1);
  const [, name = rest, digits] = /^\[(.*)\](?::(\d+))?$/.exec(rest) ?? /^([^:]*):(\d+)$/.exec(rest) ?? [];
  return { target: name, user: at < 0 ? null : bare.slice(0, at), port: digits ? Number(digits) : null };
}

/** Reads `[user@]target[:port]` or an ssh:// URL. A refusal does not repeat the text, which may hold a password. */
export function parseSshAddress(text: string): SshAddress {
  const parts = split(text.trim().replace(/^ssh\s+(?=\S+$)/, ''));
  const result = address.safeParse(parts);
  if (result.success) return result.data;
  const apart = /\s-\w/.test(text)
    ? "an option of ssh's, such as a key or a jump host,"
    : parts.user?.includes(':') && 'a password';
  const why = apart ? `${apart} is given apart from it` : result.error.issues[0]?.message;
  throw new PtylineError('invalid_input', `Write the address as [user@]server[:port]: ${why}.`);
}

export function formatSshAddress({ target, user, port }: SshAddress): string {
  const server = target.includes(':') && port !== null ? `[${target}]` : target;
  return `${user === null ? '' : `${user}@`}${server}${port === null ? '' : `:${port}`}`;
}

function isJump(text: string): boolean {
  const hops = text.split(',');
  return hops.length <= MOST_JUMPS && hops.every((hop) => !/[/%]/.test(hop) && address.safeParse(split(hop)).success);
}

export const sshFields = {
  target,
  user,
  port,
  jump: z
    .string()
    .max(1024)
    .overwrite((text) =>
      text
        .split(',')
        .map((hop) => hop.trim().replace(/^ssh:\/\//i, ''))
        .join(','),
    )
    .refine(isJump, `write a jump host as [user@]server[:port], and up to ${MOST_JUMPS} with commas between`),
  identity: z
    .string()
    .trim()
    .max(1024)
    .regex(/^~?\//, "give the path of the key's file on the host, starting with / or ~/")
    .regex(/^[^\p{Cc}%$"`\\]*$/u, 'a path cannot hold %, $, ", `, \\ or a control character. Set it in the ssh config'),
};

import { domainToASCII } from 'node:url';
import { PtylineError } from '@ptyline/protocol';
import { isLoopback, type Environment } from '@ptyline/system';

export interface SsoSettings {
  issuer: string;
  clientId: string;
  clientSecret: string | undefined;
  clientAuth: 'post' | 'basic';
  /** What the sign-in button calls the provider. */
  name: string;
  scopes: string | undefined;
  /** A person must meet each of these two lists that is not empty. */
  domains: string[];
  groups: string[];
  groupsClaim: string;
}

const PREFIX = 'PTYLINE_OIDC_';
const NAMES = 'ISSUER CLIENT_ID CLIENT_SECRET CLIENT_AUTH NAME SCOPES DOMAINS GROUPS GROUPS_CLAIM ALLOW_ANYONE'.split(
  ' ',
);
/** Anyone can get a verified address at these. */
const PUBLIC_MAIL = /^(gmail|googlemail|outlook|hotmail|live|yahoo|icloud|protonmail|aol|qq)\.com$|^proton\.me$/;

function bad(name: string, problem: string): PtylineError {
  return new PtylineError('invalid_input', `${PREFIX}${name} ${problem}`);
}

/** Undefined if single sign-on is not set up. */
export function readSsoSettings(env: Environment): SsoSettings | undefined {
  const given = new Map(
    Object.entries(env).flatMap(([name, value]) =>
      name.startsWith(PREFIX) && value?.trim() ? [[name.slice(PREFIX.length), value.trim()] as const] : [],
    ),
  );
  if (given.size === 0) return undefined;
  // A misspelt list would be a restriction that silently does not apply.
  const unknown = [...given.keys()].find((name) => !NAMES.includes(name));
  if (unknown) throw bad(unknown, `is not a setting. After ${PREFIX} comes one of: ${NAMES.join(', ')}.`);
  const required = (name: string): string => {
    const value = given.get(name);
    if (value === undefined) throw bad(name, 'is not set, and single sign-on needs it.');
    return value;
  };
  const list = (name: string, separator: RegExp): string[] => given.get(name)?.split(separator).filter(Boolean) ?? [];

  const issuer = issuerOf(required('ISSUER'));
  const clientId = required('CLIENT_ID');
  const clientAuth = given.get('CLIENT_AUTH') ?? 'post';
  if (clientAuth !== 'post' && clientAuth !== 'basic') throw bad('CLIENT_AUTH', 'must be post or basic.');
  const [domains, groups] = [list('DOMAINS', /[\s,]+/).map(domainOf), list('GROUPS', /\s*,\s*/)];
  const anyone = /^(1|true|yes)$/i.test(given.get('ALLOW_ANYONE') ?? '');
  if (!anyone && domains.length + groups.length === 0)
    throw bad(
      'DOMAINS',
      `or ${PREFIX}GROUPS must say who may sign in. To let in everyone who has an account at ${issuer.host}, set ${PREFIX}ALLOW_ANYONE=true.`,
    );
  const open = domains.find((domain) => PUBLIC_MAIL.test(domain));
  if (open && !anyone && groups.length === 0)
    throw bad(
      'DOMAINS',
      `has ${open}, where anyone can get an address. If you mean that, set ${PREFIX}ALLOW_ANYONE=true.`,
    );
  return {
    issuer: issuer.href,
    clientId,
    clientSecret: given.get('CLIENT_SECRET'),
    clientAuth,
    name: given.get('NAME') ?? issuer.hostname,
    scopes: given.has('SCOPES') ? [...new Set(['openid', ...list('SCOPES', /[\s,]+/)])].join(' ') : undefined,
    domains,
    groups,
    groupsClaim: given.get('GROUPS_CLAIM') ?? 'groups',
  };
}

/** The address of the discovery document serves too. */
function issuerOf(text: string): URL {
  const url = URL.canParse(text) ? new URL(text) : null;
  const local = url?.protocol === 'http:' && isLoopback(url);
  if (url && (url.protocol === 'https:' || local)) return url;
  throw bad('ISSUER', `must be an https address, such as https://accounts.google.com. "${text}" is not.`);
}

function domainOf(text: string): string {
  const domain = domainToASCII(text.replace(/^\*?@/, ''));
  if (/^[a-z\d-]+(\.[a-z\d-]+)*$/.test(domain)) return domain;
  throw bad('DOMAINS', `must list whole domains, such as example.com, with no wildcard. "${text}" is not one.`);
}

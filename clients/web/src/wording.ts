import { describeExit } from '@ptyline/client';
import type { ListedCommand, Recording, Session } from '@ptyline/protocol';
import { describeDuration } from '@ptyline/recording';

const UNITS = [
  ['d', 86_400_000],
  ['h', 3_600_000],
  ['min', 60_000],
  ['s', 1000],
] as const;

export function describeSpan(ms: number): string {
  const [unit, length] = UNITS.find(([, length]) => ms >= length) ?? UNITS[3];
  return `${Math.max(0, Math.round(ms / length))} ${unit}`;
}

export function describeLength(from: string, to: string): string {
  return describeDuration(Date.parse(to) - Date.parse(from));
}

export function counted(count: number, noun: string): string {
  return `${count.toLocaleString()} ${noun}${count === 1 ? '' : 's'}`;
}

/** As in "5 min ago" and "in 2 h". */
export function describeMoment(time: string, now: number): string {
  const ahead = Date.parse(time) - now;
  if (ahead > 5000) return `in ${describeSpan(ahead)}`;
  return ahead > -60_000 ? 'just now' : `${describeSpan(-ahead)} ago`;
}

/** `@name` is that person's private workspace. */
export function describeWorkspace(name: string | null, me: string): string {
  return name === null || name === `@${me}` ? 'Private' : name;
}

/** Where a session's program runs, as in "db1 via bastion". */
export function describePlace({ host, ssh }: Session): string {
  return ssh ? `${ssh.name} via ${host}` : host;
}

export type Tone = 'good' | 'warn' | 'bad' | 'quiet';

export function describeState(session: Session): { text: string; tone: Tone } {
  const exit = describeExit(session);
  if (exit) return { text: exit, tone: session.exitCode === 0 ? 'quiet' : 'bad' };
  return session.online ? { text: 'running', tone: 'good' } : { text: 'host offline', tone: 'warn' };
}

const GROWING = {
  live: { text: 'live', tone: 'good' },
  uploading: { text: 'uploading', tone: 'warn' },
  offline: { text: 'host offline', tone: 'warn' },
} as const;

export function describeRecording({ state, host, exitCode, signal }: Recording): { text: string; tone: Tone } {
  if (state !== 'ended') return GROWING[state];
  if (host === null) return { text: 'imported', tone: 'quiet' };
  if (signal) return { text: `ended by ${signal}`, tone: 'quiet' };
  return exitCode ? { text: `ended with code ${exitCode}`, tone: 'bad' } : { text: 'ended', tone: 'quiet' };
}

/** An imported file's markers stand as its commands. */
export function describeOutcome({ host, exitCode, endedAt }: ListedCommand): string {
  if (host === null) return 'marker';
  return endedAt === null ? 'running' : exitCode === null ? 'exit unknown' : `exit ${exitCode}`;
}

const STEP_VERBS = { command: ['running', 'ran'], edit: ['editing', 'edited'], tool: ['using', 'used'] } as const;

/** The words before a step's text. */
export function describeStep({
  kind,
  phase,
  exitCode,
  failed,
}: Omit<NonNullable<Session['step']>, 'agent' | 'at'>): string {
  const [during, after] = STEP_VERBS[kind];
  if (phase === 'start') return during;
  return failed || exitCode ? `failed${exitCode ? ` (code ${exitCode})` : ''} ${during}` : after;
}

/** A tab's title, led by the number of things that wait for the person. */
export function describeTab(title: string, waiting: number): string {
  return `${waiting > 0 ? `(${waiting}) ` : ''}${title} · ptyline`;
}

/** Earlier entries win, since each browser also claims to be the ones after it. */
const BROWSERS = { Edg: 'Edge', Firefox: 'Firefox', Chrome: 'Chrome', Safari: 'Safari' };
const SYSTEMS = {
  Android: 'Android',
  iPhone: 'iPhone',
  iPad: 'iPad',
  Mac: 'macOS',
  Windows: 'Windows',
  Linux: 'Linux',
};

/** A label by which a person recognises one of their logins. */
export function describeBrowser(userAgent: string): string {
  const find = (names: Record<string, string>): string | undefined =>
    Object.entries(names).find(([mark]) => userAgent.includes(mark))?.[1];
  return [find(BROWSERS) ?? 'A browser', find(SYSTEMS)].filter(Boolean).join(' on ');
}

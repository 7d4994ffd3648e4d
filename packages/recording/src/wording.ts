import { labelOf, type Command, type GapKind, type TimelineItem } from '@ptyline/protocol';

type Event = TimelineItem & { kind: 'event' };
/** `to` and the like give the event's detail of that name, or an empty text. */
type Phrase = (detail: (name: string) => string) => string;

const from = (name: string): string => (name ? ` from ${name}` : '');
const back = (name: string): string => (name ? `, and ${name} has it` : '');
const because = (reason: string): string => (reason ? `: ${reason}` : '');

/** What follows an actor's name. An event of ptyline's own is a whole sentence. */
const PHRASES: Record<string, Phrase> = {
  'session.start': () => 'started the session',
  'session.restart': () => 'restarted the session',
  'session.attach': () => 'joined',
  'session.detach': () => 'left',
  'session.signal': (detail) => `sent ${detail('signal')}`,
  'session.move': (detail) => `moved the session to ${detail('workspace')}`,
  'session.stop': (detail) => `stopped the session${because(detail('reason'))}`,
  'session.exit': (detail) =>
    detail('signal')
      ? `The program was killed by ${detail('signal')}`
      : `The program exited with code ${detail('exitCode')}`,
  'session.lost': () => 'The session was lost, and how its program ended is not known',
  'invite.create': () => 'made a link to the session',
  'invite.revoke': () => 'ended a link',
  'invite.end': (detail) => `A link ended${because(detail('reason'))}`,
  'guest.admit': (detail) => `admitted ${detail('guest')}`,
  'guest.decline': (detail) => `kept ${detail('guest')} to watching`,
  'lease.take': () => 'took control',
  'lease.force': (detail) => `took control by force${from(detail('from'))}`,
  'lease.takeover': (detail) => `took over${from(detail('from'))}`,
  'lease.request': () => 'asked for control',
  'lease.grant': (detail) => `gave control to ${detail('to')}`,
  'lease.deny': (detail) => `declined to give ${detail('to')} control`,
  'lease.lend': (detail) => `lent control to ${detail('to')}${detail('scope') === 'run' ? ' for one command' : ''}`,
  'lease.handBack': (detail) => `handed control back to ${detail('to')}`,
  'lease.release': (detail) => `released control${back(detail('to'))}`,
  'lease.return': (detail) => `The loan of control ended${back(detail('to'))}`,
  'lease.expire': (detail) => `The time of ${detail('from')}'s control was up${back(detail('to'))}`,
  'lease.lapse': (detail) => `Control lapsed${back(detail('to'))}`,
  'lease.revoke': (detail) => `Control was revoked${from(detail('from'))}`,
  'run.cancel': () => 'cancelled a command',
  'approval.request': () => 'asked for approval',
  'approval.reuse': (detail) => `used a remembered approval${from(detail('approvedBy'))}`,
  'approval.approve': (detail) => `approved a request${from(detail('agent'))}`,
  'approval.deny': (detail) => `denied a request${from(detail('agent'))}${because(detail('reason'))}`,
  'approval.expire': (detail) => `A request${from(detail('agent'))} expired`,
  'approval.withdraw': (detail) => `withdrew a request${from(detail('agent'))}`,
  'recording.pause': () => 'paused the recording',
  'recording.resume': () => 'resumed the recording',
  'recording.move': (detail) => `moved the recording to ${detail('workspace')}`,
  'recording.import': () => 'imported the recording',
  'recording.erase': () => 'erased something from the recording',
};

/** The audit rows that a timeline shows. */
export const TIMELINE_ACTIONS = Object.keys(PHRASES);

/** A sentence with no full stop, and the command that the event is about, if any. Both hold users' text. */
export function describeEvent({ action, actor, details }: Event): { text: string; command: string | null } {
  const detail = (name: string): string => {
    const value = details[name];
    return typeof value === 'string' || typeof value === 'number' ? String(value) : '';
  };
  const phrase = PHRASES[action]?.(detail) ?? action;
  return { text: /^[A-Z]/.test(phrase) ? phrase : `${labelOf(actor)} ${phrase}`, command: detail('command') || null };
}

/** Empty unless a command was suggested. It holds a user's text. */
export function describeCredit({ suggestedBy: by }: Pick<Command, 'suggestedBy'>): string {
  return by ? `suggested by ${by.name}${by.edited ? ', edited' : ''}` : '';
}

const GAPS: Record<GapKind, string> = {
  paused: 'Not recorded: paused',
  off: 'Not recorded: recording was off',
  full: 'Not recorded: the quota was used up',
  erased: 'Erased',
  lost: 'Lost',
};

export function describeGap({ cause, reason }: { cause: GapKind; reason: string }): string {
  return GAPS[cause] + (cause === 'lost' ? because(reason) : '');
}

/** As in "340 ms", "4.2 s", "3 min 5 s" and "2 h 10 min". */
export function describeDuration(milliseconds: number): string {
  if (milliseconds < 1000) return `${Math.max(0, Math.round(milliseconds))} ms`;
  if (milliseconds < 10_000) return `${(Math.floor(milliseconds / 100) / 10).toFixed(1)} s`;
  const seconds = Math.floor(milliseconds / 1000);
  if (seconds < 60) return `${seconds} s`;
  if (seconds < 3600) return `${Math.floor(seconds / 60)} min ${seconds % 60} s`;
  return `${Math.floor(seconds / 3600)} h ${Math.floor(seconds / 60) % 60} min`;
}

import type { Actor, Approval, Session } from '@ptyline/protocol';

/** Whether a person may grant, decline and hand back: a free lease and an agent's are any operator's to decide on. */
export function canDecide({ can, controller }: Session, me: Pick<Actor, 'id'>): boolean {
  return can.control && (!controller || controller.id === me.id || controller.kind === 'agent' || can.manage);
}

/** What to tell a person whose terminal is lent to an agent; null if it is not theirs, or not lent. */
export function describeLoan({ controller }: Session, me: Pick<Actor, 'id'>): string | null {
  if (controller?.lentBy?.id !== me.id) return null;
  const terms = controller.scope === 'run' ? ' for one command' : '';
  return `The terminal is lent to ${controller.name}${terms}. Typing takes it back.`;
}

/** The agents that wait for control to be handed back, by name. */
export function shutOut({ takenOver }: Session): string {
  return takenOver.map(({ agent }) => agent.name).join(', ');
}

/** What an approval of each kind asks for, to follow "asks to". */
export const ACTS = {
  run: 'run a command',
  start: 'start a session',
  replace: 'end a session and start another',
  restart: 'restart a session',
} as const;

/** What an approval asks for, or a rule allows. */
export function describeWish({ kind, files }: Pick<Approval, 'kind' | 'files'>): string {
  return files ? `${files === 'read' ? 'read' : 'change'} files` : ACTS[kind];
}

/** Whether to ask on a session's terminal. An act on files or over SSH belongs to no session, but to a host and workspace. */
export function isAskedIn({ kind, sessionId, host, workspace }: Approval, session: Session): boolean {
  if (sessionId !== null || kind !== 'run') return sessionId === session.id;
  return host === session.host && workspace === session.workspace;
}

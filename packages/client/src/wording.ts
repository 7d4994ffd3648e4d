import { labelOf, type Session } from '@ptyline/protocol';
import type { InputRefusal } from './typist.ts';

/** How a session ended, or null while it runs. */
export function describeExit({
  state,
  exitCode,
  signal,
  ssh,
}: Pick<Session, 'state' | 'exitCode' | 'signal' | 'ssh'>): string | null {
  if (state === 'running') return null;
  if (ssh?.dropped) return 'disconnected';
  if (signal) return `killed by signal ${signal}`;
  return exitCode === null ? 'lost, exit status unknown' : `exited with code ${exitCode}`;
}

export function describeRefusal(reason: InputRefusal, session: Session | null): string {
  switch (reason) {
    case 'offline':
      return 'Offline: what you typed was not sent.';
    case 'late':
    case 'out_of_order':
      return 'The link stalled: what you typed meanwhile was dropped.';
    case 'full':
      return 'The program is not reading its input: the rest was dropped.';
    case 'ended':
      return 'The program has ended.';
    case 'not_controller':
      return session?.controller
        ? `${labelOf(session.controller)} has control.`
        : 'Nobody has control, and you are only watching.';
  }
}

export function describeRecordingState({ name, recording }: Pick<Session, 'name' | 'recording'>): string {
  return {
    on: `${name} is being recorded.`,
    paused: `The recording of ${name} is paused.`,
    off: `${name} is not being recorded.`,
    full: `${name} is not being recorded: its workspace's quota is used up.`,
  }[recording];
}

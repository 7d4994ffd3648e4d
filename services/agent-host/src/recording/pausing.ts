import { toPtylineError, type Vouched } from '@ptyline/protocol';
import type { Handlers } from '../calls/handlers.ts';
import type { Session } from '../session/session.ts';
import { saveStored } from '../session/store.ts';
import type { Sessions } from '../sessions.ts';

export function pausingCalls(sessions: Sessions): Handlers<'recording.pause' | 'recording.resume'> {
  return {
    'recording.pause': ({ session }, { actor }) => setPaused(sessions.find(session), true, actor),
    'recording.resume': ({ session }, { actor }) => setPaused(sessions.find(session), false, actor),
  };
}

async function setPaused(session: Session, paused: boolean, actor: Vouched): Promise<Session> {
  // What was printed before the call is on its side of the line.
  await session.settled();
  session.mustBeAlive();
  const { spool, directory, stored } = session;
  const before = structuredClone(spool.keeping.stretches);
  if (!spool.setPaused(paused)) return session;
  try {
    // A pause that the next host would not know of is no pause.
    saveStored(directory, stored, true);
  } catch (error) {
    spool.keeping.stretches = before;
    throw toPtylineError(error);
  }
  session.journal(actor, paused ? 'recording.pause' : 'recording.resume');
  session.announce();
  spool.grew();
  return session;
}

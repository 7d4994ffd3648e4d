import { hasCode, PtylineError, type Session } from '@ptyline/protocol';
import { guestActor, type Guest } from '../access/guest.ts';

/**
 * A session as its guest may know it. Each field is named, so that a new one stays from guests until someone decides
 * otherwise. Nothing here tells of its host, its workspace, its program or its past.
 */
export function forGuest(session: Session, guest: Guest): Session {
  const { id, name, state, alive, cols, rows, exitCode, signal, endedAt, logCursor, recording } = session;
  const { epoch, controller, requests, views, online, can } = session;
  const { issuerName, history, createdAt, expiresAt } = guest.invite;
  return {
    ...{
      id,
      name,
      state,
      alive,
      cols,
      rows,
      exitCode,
      signal,
      endedAt,
      logCursor,
      recording,
      epoch,
      views,
      online,
      can,
    },
    controller: controller && { ...controller, lentBy: null },
    requests: requests.filter((request) => request.id === guestActor(guest).id),
    invitation: { by: issuerName, history, admission: guest.admission, expiresAt: expiresAt.toISOString() },
    owner: issuerName,
    createdAt: createdAt.toISOString(),
    ...{ host: '', hostId: '', workspace: null, pid: null, command: [], cwd: '', title: '', warning: null },
    ...{ cursor: { row: 0, col: 0 }, outputBytes: 0, takenOver: [], shell: null, running: null, step: null },
  };
}

/** That a host is offline is said with its name, which is not for guests. */
export function hideHost<Thrown>(error: Thrown): Thrown | PtylineError {
  return hasCode(error, 'host_offline') ? hostAway() : error;
}

export function hostAway(): PtylineError {
  return new PtylineError('host_offline', "The session's machine is offline. It shows again when that is back.");
}

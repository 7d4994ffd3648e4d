import { PtylineError } from './errors.ts';

const MOVING = 'moving';

/** A node that is stopping closes a socket with this. It has served none of the calls that it did not answer. */
export function nodeStopping(): PtylineError {
  return new PtylineError('disconnected', 'This node of the relay is stopping. Connect again.', MOVING);
}

/** It ends a view, which can attach again at once. */
export function hostMoving(): PtylineError {
  return new PtylineError('host_offline', "The session's machine is moving to another node of the relay.", MOVING);
}

/** The break is planned and brief, and so is no news to anyone. */
export function isMove(error: unknown): error is PtylineError {
  return error instanceof PtylineError && error.handle === MOVING;
}

import { PtylineError, type Output } from '@ptyline/protocol';

/** A PNG of the screen. `view` is the answer to `session.view` with `color`. Import this package lazily. */
export function picture(_view: Output<'session.view'>, _options: { scale?: number } = {}): Promise<Uint8Array> {
  return Promise.reject(new PtylineError('internal', 'This build cannot draw screenshots.'));
}

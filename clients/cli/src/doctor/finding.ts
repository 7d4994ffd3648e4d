export type CheckName =
  | 'reachability'
  | 'websockets'
  | 'certificate'
  | 'clock'
  | 'login'
  | 'host'
  | 'versions'
  | 'disk'
  | 'service'
  | 'lingering'
  | 'shell';

/** `warn` and `fail` always come with a fix. */
export type Finding =
  | { status: 'ok' | 'skip'; message: string; fix: null }
  | { status: 'warn' | 'fail'; message: string; fix: string };

export const ok = (message: string): Finding => ({ status: 'ok', message, fix: null });
export const skip = (message: string): Finding => ({ status: 'skip', message, fix: null });
export const warn = (message: string, fix: string): Finding => ({ status: 'warn', message, fix });
export const fail = (message: string, fix: string): Finding => ({ status: 'fail', message, fix });

/** Rejects once `deadline` has passed. */
export function before<T>(deadline: AbortSignal, work: Promise<T>): Promise<T> {
  return new Promise((resolve, reject) => {
    const late = (): void => reject(new Error('no answer in time'));
    work.then(resolve, reject);
    if (deadline.aborted) late();
    else deadline.addEventListener('abort', late);
  });
}

/** The innermost cause of a failure, with no full stop. */
export function reasonOf(error: unknown): string {
  if (error instanceof AggregateError) return reasonOf(error.errors[0]);
  const { cause, message, reason } = error as Error & { reason?: string };
  // OpenSSL's own message is a stack of codes.
  return cause instanceof Error ? reasonOf(cause) : (reason ?? message).replace(/\.$/, '');
}

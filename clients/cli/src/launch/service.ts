import { toPtylineError, type ErrorBody } from '@ptyline/protocol';
import { optimiseEarly } from '@ptyline/system';

/** What a service tells the ptyline that started it. */
export type Report<Ready> = { ready: Ready } | { error: ErrorBody } | { stopped: true };

/** A service's bundle sits beside the CLI's. */
export async function loadBundle<Exports>(name: 'host' | 'relay'): Promise<Exports> {
  return (await import(new URL(`../${name}/main.js`, import.meta.url).href)) as Exports;
}

export async function loadService<Launch, Running>(
  name: 'host' | 'relay',
): Promise<(launch: Launch) => Promise<Running>> {
  return (await loadBundle<{ start: (launch: Launch) => Promise<Running> }>(name)).start;
}

export function tellParent(report: Report<unknown>): Promise<void> {
  return new Promise((resolve) =>
    process.connected ? process.send?.(report, undefined, {}, () => resolve()) : resolve(),
  );
}

/** Under a parent, a failure to start is the parent's to print. */
export async function starting<T>(start: () => Promise<T>): Promise<T> {
  try {
    const started = await start();
    optimiseEarly();
    return started;
  } catch (error) {
    if (!process.connected) throw error;
    await tellParent({ error: toPtylineError(error).toJSON() });
    return process.exit(1);
  }
}

/** Resolves when the process is told to stop, or when the `up` that supervises it has gone. */
export function stopRequested(supervised: boolean): Promise<void> {
  return new Promise((resolve) => {
    for (const signal of ['SIGINT', 'SIGTERM', 'SIGHUP'] as const) process.on(signal, () => resolve());
    if (supervised && process.connected) process.once('disconnect', resolve);
    else if (supervised) resolve();
  });
}

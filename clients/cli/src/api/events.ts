import type { Client } from '@ptyline/client';
import { hasCode, labelOf, type AuditRow } from '@ptyline/protocol';
import { describeDetails, newestRows } from '../audit-rows.ts';
import { connect, using } from '../connect.ts';
import type { Invocation } from '../invocation.ts';

/** Milliseconds between reads: the least, and the most, since not everything that is audited changes a list. */
const PAUSE = { min: 100, max: 1000 };

/** Events are read from the audit log, whose ids only grow: so an outage loses none, and repeats none. */
export function printEvents(
  invocation: Invocation,
  { follow, limit }: { follow?: boolean; limit: number },
): Promise<void> {
  const session = invocation.namedSession();
  const print = (row: AuditRow): void => invocation.result({ event: row.action, ...row }, describe(row));
  return using(connect(invocation), async (client) => {
    const latest = await newestRows(Math.max(1, limit), (page) => client.call('audit.list', { session, ...page }));
    if (limit > 0) latest.forEach(print);
    if (!follow) return void (latest.length === 0 && invocation.note('No events yet. Wait for some with --follow.'));

    const changed = await watch(client, invocation);
    for (let last = latest.at(-1)?.id; ;) {
      await changed();
      // A relay whose database is away answers again when it is back.
      const rows = await newestRows(Infinity, (page) =>
        client.insist('audit.list', { session, after: last, ...page }, { forMs: Infinity }),
      ).catch((error: unknown) => {
        if (!hasCode(error, 'internal', 'busy')) throw error;
        return [];
      });
      rows.forEach(print);
      last = rows.at(-1)?.id ?? last;
    }
  });
}

/** Gives a function that waits until there may be something new. */
async function watch(client: Client, invocation: Invocation): Promise<() => Promise<void>> {
  let [wake, online] = [(): void => undefined, true];
  client.on('state', (state) => {
    if (state.status === 'offline' && online) invocation.note(`${state.error.message} Reconnecting.`);
    online = state.status === 'online';
  });
  for (const name of ['session.changed', 'approval.changed', 'list.changed'] as const) client.on(name, () => wake());
  await client.watch({ forMs: Infinity });
  return () =>
    new Promise((resolve) => {
      setTimeout(resolve, PAUSE.max);
      wake = () => void setTimeout(resolve, PAUSE.min);
    });
}

function describe(row: AuditRow): string {
  const { at, actor, action, outcome, session, workspace, host } = row;
  const who = actor.kind === 'agent' ? `${actor.name} (agent)` : labelOf(actor);
  const what = outcome === 'ok' ? action : `${action} REFUSED`;
  return [`${at.slice(0, 19)}Z`, who, what, session ?? workspace ?? host, describeDetails(row)]
    .filter(Boolean)
    .join('  ');
}

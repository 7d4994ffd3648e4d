import { toPtylineError, wasCutOff, type Output, type Parsed, type Session } from '@ptyline/protocol';
import { rightsOn } from '../access/rights.ts';
import { found, userOf, type Handlers, type Handling } from '../context.ts';
import type { Relay } from '../relay.ts';
import { readerOf } from '../sessions/forward.ts';
import type { Placed } from '../sessions/registry.ts';

type Reopened = Output<'workspace.reopen'>[number];

/** Each session goes through `session.restart` as the caller, with that method's checks and its audit row. */
export function reopener(relay: Relay): Handlers['workspace.reopen'] {
  async function reopenAll(input: Parsed<'workspace.reopen'>, context: Handling): Promise<Reopened[]> {
    const { id } = found(context, 'workspace');
    const sessions = relay.registry.listedFor(userOf(context)).filter(({ workspace }) => workspace.id === id);
    const results: Reopened[] = [];
    for (const session of sessions) {
      const named = { id: session.id, name: session.report.name, host: session.host.name };
      results.push({ ...named, ...(await reopen(relay, context, session, input)) });
    }
    return results;
  }

  // A call that arrives during another waits, and finds the sessions running.
  return (input, context) =>
    relay.driver.locks.inTurn(`reopening ${found(context, 'workspace').id}`, () => reopenAll(input, context));
}

async function reopen(
  { links, dispatcher }: Relay,
  context: Handling,
  session: Placed,
  { all, tickets }: Parsed<'workspace.reopen'>,
): Promise<Pick<Reopened, 'outcome' | 'detail'> & { id?: string }> {
  const { id, host, owner, report } = session;
  // What an offline host last reported says nothing of what a reboot has done since.
  if (!links.get(host.id))
    return { outcome: 'failed', detail: `${host.name} is offline. Start "ptyline host" there, and reopen again.` };
  if (report.alive) return { outcome: 'running', detail: 'It was running already.' };
  if (!all && !wasCutOff(report)) {
    const how = report.signal ? `was killed by ${report.signal}` : `exited with code ${report.exitCode}`;
    return { outcome: 'ended', detail: `It ${how}, so it was not run again.` };
  }
  const principal = readerOf(context);
  if (!rightsOn(principal, session)?.manage)
    return { outcome: 'refused', detail: `Only its owner, ${owner.name}, or a workspace admin can restart it.` };
  try {
    const input = { session: id, ticket: tickets[id], lastDirectory: true };
    const arrival = { principal, address: context.address };
    const started = (await dispatcher.call({ method: 'session.restart', input, age: 0 }, arrival)) as Session;
    return { id: started.id, outcome: 'reopened', detail: `It runs again in ${started.cwd}.` };
  } catch (error) {
    return { outcome: 'failed', detail: toPtylineError(error).message };
  }
}

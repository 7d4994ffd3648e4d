import { realpathSync } from 'node:fs';
import { nameSchema, PtylineError, validate } from '@ptyline/protocol';
import { connectRelay, using } from '../connect.ts';
import { usage, type Invocation } from '../invocation.ts';
import { chooseRelay } from '../login.ts';
import { CLIENTS, type ClientName, type Wiring } from './clients.ts';
import { prepare } from './config-file.ts';
import { establish, type Wishes } from './identity.ts';

const NO_RELAY =
  'There is no relay, so there are no approvals: it can do whatever you can in this machine\'s sessions, and its name only labels the journal. For approvals, run "ptyline up" and then this again.';
const OWN_TOKEN = 'Start the client without PTYLINE_TOKEN, which is your own: ptyline refuses it to an agent.';

export async function setUp(invocation: Invocation, clientName: string, wishes: Wishes): Promise<void> {
  if (!Object.hasOwn(CLIENTS, clientName))
    throw usage(`Name one of these clients: ${Object.keys(CLIENTS).join(', ')}.`);
  const target = CLIENTS[clientName as ClientName];
  const url = chooseRelay(invocation)?.url ?? null;
  if (invocation.options.local && url)
    throw usage('A relay is configured, and the agent would call it. Run this without --local.');
  if (!url && (wishes.policy ?? wishes.workspace) !== undefined)
    throw new PtylineError('needs_relay', 'Policies and workspaces need a relay. Start one with "ptyline up".');
  const wiring: Wiring = {
    agent: validate(nameSchema, wishes.name ?? clientName),
    program: [process.execPath, realpathSync(invocation.script)],
    home: invocation.home.root,
    url,
  };
  // A file that cannot be updated stops everything, before anything is created.
  target.files(wiring, invocation.env).forEach(prepare);

  const changes: string[] = [];
  const did = (change: string): void => {
    changes.push(change);
    if (!invocation.options.json) invocation.result(null, change);
  };
  const identity =
    url === null
      ? { agent: wiring.agent, policy: null, workspace: null, host: null }
      : await using(connectRelay(invocation), (client) =>
          establish({ invocation, client, url, did }, clientName, wishes),
        );
  const edits = target.files({ ...wiring, agent: identity.agent }, invocation.env);
  for (const file of edits) {
    const save = prepare(file);
    if (!save) continue;
    save();
    did(`Wrote the ${file.holds} to ${file.path}.`);
  }

  const { agent, policy, workspace, host } = identity;
  const warning = url ? (invocation.env.PTYLINE_TOKEN ? OWN_TOKEN : null) : NO_RELAY;
  invocation.result(
    { client: clientName, ...identity, url, warning, changes, files: edits.map(({ path }) => path) },
    `${target.title} acts as ${agent}${url ? ` in the workspace ${workspace} on ${host}, with the policy ${policy}` : ''}.`,
    ...(warning ? [warning] : []),
    changes.length > 0 ? target.next : 'Nothing needed changing.',
  );
}

import { hostname } from 'node:os';
import type { Client } from '@ptyline/client';
import { connectToRelay } from '@ptyline/client/node';
import { hasCode, isAuthError, PtylineError, type Agent, type Policy, type Workspace } from '@ptyline/protocol';
import { readEnrolment, toName } from '@ptyline/system';
import { enrolHere } from '../enrol.ts';
import type { Invocation } from '../invocation.ts';
import { readAgentLogin, writeAgentLogin } from '../login.ts';
import { enrolmentHere } from '../placement.ts';

export interface Wishes {
  name?: string;
  policy?: Policy;
  workspace?: string;
}

export interface Identity {
  agent: string;
  policy: Policy;
  workspace: string;
  host: string;
}

/** One run of `agent setup` against a relay. `did` is told each change as it is made. */
interface Setup {
  invocation: Invocation;
  client: Client;
  url: string;
  did: (change: string) => void;
}

const same = (a: string, b: string): boolean => a.toLowerCase() === b.toLowerCase();

/** Makes whichever are missing of this machine's host, the agent's workspace, the agent and its stored token. */
export async function establish(setup: Setup, usualName: string, wishes: Wishes): Promise<Identity> {
  const { client, did } = setup;
  const { actor: me } = await client.ready();
  // Names are relay-wide, and a teammate may have the plain one.
  const variants = (name: string): string[] =>
    ['', `-${me.name}`, `-${me.name}-2`, `-${me.name}-3`].map((suffix) => (name + suffix).slice(0, 64));
  const names = wishes.name === undefined ? variants(usualName) : [wishes.name];
  const agents = await client.call('agent.list', {});
  const known = agents.find(
    ({ mine, assistant, name }) => mine && !assistant && names.some((each) => same(each, name)),
  );

  const host = await hostHere(setup, variants(toName(hostname().split('.')[0] ?? '', 'host')));
  const chosen = wishes.workspace ?? known?.workspace;
  const workspace = await workspaceFor(setup, chosen ? [chosen] : variants(wishes.name ?? usualName), Boolean(chosen));
  const before = known?.policies.find((each) => each.workspace === workspace.name)?.policy;
  const policy = wishes.policy ?? before ?? 'ask';

  const agent = known ? await renew(setup, known) : await create(setup, names, workspace.id, policy);
  if (known && policy !== before) {
    await client.call('agent.policy', { agent: known.id, workspace: workspace.id, policy });
    did(`Set the policy of ${agent} in ${workspace.name} to ${policy}.`);
  }
  if (!workspace.hosts.includes(host)) {
    await client.call('workspace.allowHost', { workspace: workspace.id, host });
    did(`Opened the host ${host} to ${workspace.name}, whose operators can start sessions on it.`);
  }
  return { agent, policy, workspace: workspace.name, host };
}

async function hostHere({ invocation, client, did }: Setup, names: string[]): Promise<string> {
  const here = enrolmentHere(invocation, client);
  const other = here ? null : readEnrolment(invocation.home);
  if (other)
    throw new PtylineError(
      'conflict',
      `This machine is a host of ${other.url}, not of this relay. Use another PTYLINE_HOME, or move it with: ptyline host enroll --name NAME --here`,
    );
  const listed = (await client.call('host.list', {})).find(({ id }) => id === here?.hostId);
  if (listed) return listed.name;
  const { name } = await firstFree(names, (name) => enrolHere(invocation, client, name));
  did(`Enrolled this machine as the host ${name}.`);
  return name;
}

/** One that has other members is used only if `chosen`, since they get a way onto this machine. */
async function workspaceFor(
  { client, did }: Setup,
  names: string[],
  chosen: boolean,
): Promise<Pick<Workspace, 'id' | 'name' | 'hosts'>> {
  const mine = (await client.call('workspace.list', {})).filter(({ members }) => chosen || members.length === 1);
  const found = mine.find((each) =>
    names.some((name) => same(name, each.name) || name === each.id || (name === 'private' && each.private)),
  );
  if (found) return found;
  const created = await firstFree(names, (name) => client.call('workspace.create', { name }));
  did(`Created the workspace ${created.name}.`);
  return { ...created, hosts: [] };
}

async function create(setup: Setup, names: string[], workspace: string, policy: Policy): Promise<string> {
  const issued = await firstFree(names, (name) => setup.client.call('agent.create', { name, workspace, policy }));
  await store(setup, issued);
  setup.did(`Created the agent ${issued.name}, with the policy ${policy}.`);
  return issued.name;
}

/** Issues a new token, unless the stored one still works. */
async function renew(setup: Setup, { id, name }: Agent): Promise<string> {
  const stored = readAgentLogin(setup.invocation.home, name);
  if (stored?.url === setup.url) {
    const probe = connectToRelay(setup.url, { credentials: { token: () => Promise.resolve(stored.token) } });
    try {
      if ((await probe.ready()).actor.id === id) return name;
    } catch (error) {
      if (!isAuthError(error)) throw error;
    } finally {
      probe.close();
    }
  }
  await store(setup, await setup.client.call('agent.rotate', { agent: id }));
  setup.did(`Gave ${name} a new token. Its last no longer works: for a second machine, choose another --name.`);
  return name;
}

async function store({ invocation, client, url }: Setup, issued: { name: string; token: string }): Promise<void> {
  const { relayId } = await client.ready();
  writeAgentLogin(invocation.home, issued.name, { url, relayId, token: issued.token });
}

async function firstFree<T>([name = '', ...others]: string[], take: (name: string) => Promise<T>): Promise<T> {
  try {
    return await take(name);
  } catch (error) {
    if (!hasCode(error, 'conflict') || others.length === 0) throw error;
    return firstFree(others, take);
  }
}

/** The login, this machine's host, and the versions that they report. */
import { connectToHost, connectToRelay } from '@ptyline/client/node';
import { hasCode, isAuthError } from '@ptyline/protocol';
import { isListening, readEnrolment, VERSION } from '@ptyline/system';
import { using } from '../connect.ts';
import type { Invocation } from '../invocation.ts';
import { chooseRelay } from '../login.ts';
import { before, fail, ok, reasonOf, skip, warn, type Finding } from './finding.ts';

export interface Seen {
  finding: Finding;
  /** What runs which version. */
  versions?: Record<string, string>;
  /** The message of a peer whose protocol is another. */
  incompatible?: string;
}

const OLDEST_NODE = [20, 19] as const;
const OWN_HOST = "this machine's host";

export async function checkLogin(invocation: Invocation, deadline: AbortSignal): Promise<Seen> {
  try {
    const relay = chooseRelay(invocation);
    if (!relay) return { finding: skip('This CLI is not signed in, so its commands use this machine alone.') };
    const asking = using(Promise.resolve(connectToRelay(relay.url, relay)), async (client) => {
      const [{ actor, version }, hosts] = [await client.ready(), await client.call('host.list', {})];
      const here = readEnrolment(invocation.home)?.hostId;
      const others = hosts.flatMap((host) =>
        host.online && host.version && host.id !== here ? [[`the host ${host.name}`, host.version] as const] : [],
      );
      return {
        finding: ok(`Signed in to ${relay.url} as ${actor.name}.`),
        versions: { 'the relay': version, ...Object.fromEntries(others) },
      };
    });
    return await before(deadline, asking);
  } catch (error) {
    if (hasCode(error, 'unsupported_version')) return { finding: skip('Not checked.'), incompatible: error.message };
    if (isAuthError(error) || hasCode(error, 'invalid_input', 'forbidden'))
      return { finding: fail(error.message, 'Sign in again with "ptyline login", or correct PTYLINE_TOKEN.') };
    return { finding: skip('Not checked, since the relay does not answer.') };
  }
}

/** `restart` is the command that restarts the service, if there is one. */
export async function checkHost({ home }: Invocation, restart: string | null, deadline: AbortSignal): Promise<Seen> {
  const enrolment = readEnrolment(home);
  if (!(await isListening(home.hostSocket)))
    return {
      finding: enrolment
        ? warn(
            `This machine is the host ${enrolment.name}, which is not running.`,
            restart ?? 'Keep it running with "ptyline host install" or, beside its relay, "ptyline up install".',
          )
        : skip('None is running. A session command starts one.'),
    };
  try {
    const asking = using(Promise.resolve(connectToHost(home.hostSocket)), async (client) => {
      const [{ version }, { pid, online }] = [await client.ready(), await client.call('host.describe', {})];
      const finding = !enrolment
        ? ok(`It is running (pid ${pid}), with no relay.`)
        : online
          ? ok(`${enrolment.name} is online at ${enrolment.url}.`)
          : fail(
              `${enrolment.name} is running, and is not online at ${enrolment.url}.`,
              'Mend any failure above. If there is none, its log has the reason. A host that was removed needs a new code from: ptyline host enroll --name NAME',
            );
      return { finding, versions: { [OWN_HOST]: version } };
    });
    return await before(deadline, asking);
  } catch (error) {
    if (hasCode(error, 'unsupported_version')) return { finding: skip('Not checked.'), incompatible: error.message };
    const fix = restart ?? `End the process whose id is in ${home.host}/pid. Sessions keep running.`;
    return { finding: fail(`It does not answer on ${home.hostSocket}: ${reasonOf(error)}.`, fix) };
  }
}

/** For a machine that has only a host, and so no login. */
export async function publishedVersion(address: string, deadline: AbortSignal): Promise<Record<string, string>> {
  const described = (await fetch(`${address}/api/openapi.json`, { signal: deadline })
    .then((response) => response.json())
    .catch(() => null)) as { info?: { version?: string } } | null;
  return described?.info?.version ? { 'the relay': described.info.version } : {};
}

export function checkVersions(peers: Omit<Seen, 'finding'>[], restart: string | null): Finding {
  const [major = 0, minor = 0] = process.versions.node.split('.').map(Number);
  if ((major - OLDEST_NODE[0] || minor - OLDEST_NODE[1]) < 0)
    return fail(`Node ${process.versions.node} is too old.`, `Install Node ${OLDEST_NODE.join('.')} or later.`);
  const fix = `Install one version everywhere, and restart what is older${restart ? ` (here: ${restart})` : ''}. Sessions keep running.`;
  const incompatible = peers.find((peer) => peer.incompatible)?.incompatible;
  if (incompatible) return fail(`This CLI is ${VERSION}, and was told: ${incompatible}`, fix);
  const versions = Object.entries(Object.assign({}, ...peers.map((peer) => peer.versions)) as Record<string, string>);
  const others = versions.filter(([, version]) => version !== VERSION);
  if (others.length > 0)
    return warn(`This CLI is ${VERSION}, but ${others.map((pair) => pair.join(' is ')).join(', and ')}.`, fix);
  return ok(`ptyline ${VERSION}${versions.length > 0 ? ' throughout' : ''}, on Node ${process.versions.node}.`);
}

/** The profile that a session, or a single command, goes to. */
import { describeTarget, hasCode, PtylineError, type Parsed, type SshDial } from '@ptyline/protocol';
import type { Act } from '../approvals/consent.ts';
import { userOf, type Handling } from '../context.ts';
import type { Relay } from '../relay.ts';
import { dialOf, findUsableProfile, type FoundProfile, type ProfileRef } from '../ssh/directory.ts';
import type { Placed } from './registry.ts';

export interface Remote extends Pick<FoundProfile, 'host' | 'workspace'> {
  dial: SshDial;
  /** What a remembered approval is bound to. */
  binding: unknown[];
  /** A directory there, as an approver is shown it. */
  where(directory: string): string;
}

export async function findRemote({ db, keyring }: Relay, context: Handling, ref: ProfileRef): Promise<Remote> {
  const { profile, host, workspace } = await findUsableProfile(db, userOf(context), ref, context.scope);
  const { id, name, target, user, port, jump } = profile;
  return {
    host,
    workspace,
    dial: dialOf(keyring, profile),
    binding: [id, target, user, port, jump],
    where: (directory) => `${name} (${describeTarget(profile)}):${directory}`,
  };
}

/** `private` is only the input's default, so it narrows the search where nothing else would. */
export async function profileToStart(
  relay: Relay,
  context: Handling,
  { ssh: profile, workspace }: Parsed<'session.start'>,
): Promise<Remote | undefined> {
  if (profile === undefined) return undefined;
  if (workspace !== 'private') return findRemote(relay, context, { profile, workspace });
  return findRemote(relay, context, { profile }).catch((error: unknown) => {
    if (!hasCode(error, 'ambiguous')) throw error;
    return findRemote(relay, context, { profile, workspace }).catch(() => Promise.reject(error));
  });
}

/** The profile as it is now, which the caller must still be allowed to use. */
export async function profileToRestart(relay: Relay, context: Handling, session: Placed): Promise<Remote | undefined> {
  const { name, ssh } = session.report;
  if (!ssh) return undefined;
  if (ssh.run)
    throw new PtylineError('conflict', `${name} was one command. Run it again with: ptyline ssh run ${ssh.name}`);
  const scope = { ...context.scope };
  const remote = await findRemote(relay, context, { profile: ssh.id }).catch((error: unknown) => {
    if (!hasCode(error, 'not_found')) throw error;
    throw new PtylineError(
      'not_found',
      `The profile ${ssh.name} was removed, or is not in a workspace of yours. List yours with: ptyline ssh list`,
    );
  });
  Object.assign(context.scope, scope);
  if (remote.host.id === session.host.id) return remote;
  throw new PtylineError(
    'conflict',
    `${remote.dial.name} is now dialled from ${remote.host.name}. Start a session there with: ptyline new --ssh ${remote.dial.name}`,
  );
}

/** The profile may have been edited since a person saw the request. */
export function mustBeAsApproved({ consent }: Handling, { cwd }: Act): void {
  if (consent && typeof cwd === 'string' && consent.cwd !== cwd)
    throw new PtylineError('conflict', `It was approved for ${consent.cwd}, and would now run in ${cwd}. Ask again.`);
}

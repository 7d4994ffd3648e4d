import { newId, PtylineError, SSH, type SshProfile, type SshProfileMethod } from '@ptyline/protocol';
import { eq, inArray } from 'drizzle-orm';
import { atLeast } from '../access/rights.ts';
import { found, userOf, type Context, type Handlers } from '../context.ts';
import { findHost, isOpenTo, mustBeOpen, type HostRow } from '../hosts/directory.ts';
import type { Relay } from '../relay.ts';
import { sshProfiles } from '../store/ssh-schema.ts';
import type { Db } from '../store/store.ts';
import { findWorkspace, mustHaveRole, type WorkspaceRow } from '../workspaces/directory.ts';
import {
  dialOf,
  findProfile,
  findUsableProfile,
  profilesWhere,
  type FoundProfile,
  type ProfileRow,
} from './directory.ts';
import { dropConnections } from './hosts.ts';
import { mustBeFree, nameAfter, offersOf } from './naming.ts';
import { changed } from './settings.ts';

export function sshHandlers(relay: Relay): Pick<Handlers, SshProfileMethod> {
  const { db, keyring, links, connections } = relay;

  function describe({ profile, host, workspace, open }: FoundProfile): SshProfile {
    const { id, name, target, user, port, jump, identity, secretKind: secret } = profile;
    const place = { workspace: workspace.name, host: host.name, online: links.get(host.id) !== undefined, open };
    return { id, name, ...place, target, user, port, jump, identity, secret };
  }

  async function announced<T>(change: Promise<T>): Promise<T> {
    const output = await change;
    connections.listChanged('ssh');
    return output;
  }

  async function configOf(context: Context, ref: string) {
    const workspace = found(context, 'workspace');
    const host = await dialler(db, context, ref, workspace);
    return { workspace, host, ...(await relay.links.to(host).demand('ssh.hosts', {})) };
  }

  return {
    async 'ssh.list'({ workspace: ref }, context) {
      const principal = userOf(context);
      const only = ref === undefined ? null : await findWorkspace(db, principal, ref, context.scope);
      if (only) mustHaveRole(principal, only, 'operator');
      const operated = [...principal.roles].filter(([, role]) => atLeast(role, 'operator')).map(([id]) => id);
      return (await profilesWhere(db, inArray(sshProfiles.workspaceId, only ? [only.id] : operated))).map(describe);
    },

    'ssh.add': (input, context) =>
      announced(
        context.commit(async (tx) => {
          const workspace = found(context, 'workspace');
          const host = await dialler(tx, context, input.host, workspace);
          const profile = changed(keyring, blank(workspace, host), input);
          profile.name ||= nameAfter(profile.target);
          await mustBeFree(tx, profile);
          await insert(tx, workspace, [profile]);
          return describe({ profile, host, workspace, open: true });
        }),
      ),

    async 'ssh.edit'(input, context) {
      let earlier: ProfileRow | undefined;
      const edited = await context.commit(async (tx) => {
        const now = await findProfile(tx, userOf(context), input, context.scope);
        const host = input.host === undefined ? null : await dialler(tx, context, input.host, now.workspace);
        const profile = changed(keyring, (earlier = now.profile), { ...input, hostId: host?.id });
        if (profile.name !== earlier.name) await mustBeFree(tx, profile);
        await tx.update(sshProfiles).set(profile).where(eq(sshProfiles.id, profile.id));
        return describe({ ...now, profile, ...(host && { host, open: true }) });
      });
      if (earlier) dropConnections(relay, earlier, false);
      connections.listChanged('ssh');
      return edited;
    },

    async 'ssh.remove'(input, context) {
      const now = await findProfile(db, userOf(context), input, context.scope);
      const removed = await context.commit(async (tx) => {
        await tx.delete(sshProfiles).where(eq(sshProfiles.id, now.profile.id));
        return describe(now);
      });
      dropConnections(relay, now.profile, true);
      connections.listChanged('ssh');
      return removed;
    },

    async 'ssh.test'(input, context) {
      const now = await findUsableProfile(db, userOf(context), input, context.scope);
      await relay.links.to(now.host).demand('ssh.test', { ssh: dialOf(keyring, now.profile) });
      return context.commit(() => Promise.resolve(describe(now)));
    },

    async 'ssh.trust'(input, context) {
      const { profile, host } = await findUsableProfile(db, userOf(context), input, context.scope);
      const request = { ssh: dialOf(keyring, profile), fingerprint: input.fingerprint };
      const { added } = await relay.links.to(host).demand('ssh.trust', request);
      return context.commit(() => Promise.resolve({ name: profile.name, added }));
    },

    async 'ssh.offers'(input, context) {
      const { workspace, host, file, hosts } = await configOf(context, input.host);
      return { file, offers: await offersOf(db, workspace.id, host.id, hosts) };
    },

    async 'ssh.import'({ host: ref, aliases }, context) {
      const { workspace, host, file, hosts } = await configOf(context, ref);
      const listed = new Set(hosts.map(({ alias }) => alias));
      const missing = aliases?.find((alias) => !listed.has(alias));
      if (missing !== undefined)
        throw new PtylineError('not_found', `${file} on ${host.name} has no Host "${missing}". Nothing was imported.`);
      return announced(
        context.commit(async (tx) => {
          await dialler(tx, context, host.id, workspace);
          const wanted = new Set(aliases ?? listed);
          const offers = (await offersOf(tx, workspace.id, host.id, hosts)).filter(({ alias }) => wanted.has(alias));
          const unusable = aliases && offers.find(({ state }) => state === 'unusable');
          if (unusable)
            throw new PtylineError(
              'invalid_input',
              `"${unusable.alias}" has characters that a profile cannot dial. Give it a plainer alias in ${file}.`,
            );
          const rows = offers.flatMap(({ alias, name, state }) =>
            name && state === 'new' ? [{ ...blank(workspace, host), name, target: alias }] : [],
          );
          await insert(tx, workspace, rows);
          const profiles = rows.map((profile) => describe({ profile, host, workspace, open: true }));
          return { names: rows.map(({ name }) => name), profiles };
        }),
      );
    },
  };
}

/** The host that is to dial for a workspace. */
async function dialler(db: Db, context: Context, ref: string, workspace: WorkspaceRow): Promise<HostRow> {
  const host = await findHost(db, userOf(context), ref, context.scope);
  if (workspace.privateTo && !(await isOpenTo(db, host.id, [workspace.id])))
    throw new PtylineError(
      'forbidden',
      `${host.name} is someone else's host, so a profile there cannot be private. Name a workspace that it is open to.`,
    );
  await mustBeOpen(db, host, workspace);
  return host;
}

function blank(workspace: WorkspaceRow, host: HostRow): ProfileRow {
  const unset = { user: null, port: null, jump: null, identity: null, secretKind: null, secret: null };
  return { id: newId('p'), workspaceId: workspace.id, hostId: host.id, name: '', revision: 0, target: '', ...unset };
}

async function insert(tx: Db, workspace: WorkspaceRow, rows: ProfileRow[]): Promise<void> {
  if (rows.length + (await tx.$count(sshProfiles, eq(sshProfiles.workspaceId, workspace.id))) > SSH.profiles)
    throw new PtylineError('too_large', `A workspace has at most ${SSH.profiles} SSH profiles. Remove some first.`);
  if (rows.length > 0) await tx.insert(sshProfiles).values(rows);
}

import { newId, NOTIFICATION_KINDS, PtylineError, type Destination } from '@ptyline/protocol';
import { eq, or } from 'drizzle-orm';
import { Concealed } from '../access/rights.ts';
import { userOf, type Handlers, type Handling } from '../context.ts';
import type { Relay } from '../relay.ts';
import { Limit } from '../shared/limit.ts';
import { allowedNetworks, destinations } from '../store/alerts-schema.ts';
import type { Db } from '../store/store.ts';
import { findWorkspace, mustHaveRole } from '../workspaces/directory.ts';
import { readNetwork } from './addresses.ts';
import { describeDestination, managedBy, selectDestinations, type StoredDestination } from './destinations.ts';
import { messageFromCaller } from './messages.ts';
import type { Message } from './notice.ts';
import { pushPosting, vapidKeys } from './push.ts';
import { allowedIn, noteResult, send } from './sending.ts';
import { vet } from './vetting.ts';
import { newSecret } from './webhook.ts';

/** Devices and webhooks of one user. */
const MOST_DESTINATIONS = 50;
const TESTS_PER_MINUTE = 20;
const LONG_COMMAND = 60_000;

type Row = typeof destinations.$inferInsert;
type Wishes = { [Wish in 'kinds' | 'terminalText' | 'longCommandMs']?: Destination[Wish] | undefined };

export function notificationHandlers(relay: Relay): Handlers<'notification'> {
  const { db, keyring } = relay;
  const tests = new Limit(relay, 'test notifications', { points: TESTS_PER_MINUTE, duration: 60 });

  async function find(tx: Db, context: Handling, id: string): Promise<StoredDestination> {
    const [destination] = await selectDestinations(tx, eq(destinations.id, id), managedBy(userOf(context)));
    if (!destination)
      throw new Concealed(`You have no device or webhook "${id}". List webhooks with: ptyline webhook list`);
    Object.assign(context.scope, { workspace: destination.workspace ?? undefined, subjectId: destination.userId });
    return destination;
  }

  const describe = async (tx: Db, context: Handling, id: string): Promise<Destination> =>
    describeDestination(keyring, userOf(context), await find(tx, context, id));

  async function add(
    tx: Db,
    context: Handling,
    { kinds = [...NOTIFICATION_KINDS], terminalText = false, longCommandMs = LONG_COMMAND }: Wishes,
    row: Pick<Row, 'type' | 'sealed' | 'credentialId' | 'endpointDigest' | 'workspaceId'>,
  ): Promise<Destination> {
    const [id, userId] = [newId('n'), userOf(context).user.id];
    if ((await selectDestinations(tx, eq(destinations.userId, userId))).length >= MOST_DESTINATIONS)
      throw new PtylineError('conflict', `You have ${MOST_DESTINATIONS} devices and webhooks. Remove one first.`);
    await tx.insert(destinations).values({ ...row, id, userId, kinds, terminalText, longCommandMs });
    return describe(tx, context, id);
  }

  return {
    'notification.send': (request, context) => messageFromCaller(relay, request, context),

    async 'notification.list'(_input, context) {
      const caller = userOf(context);
      return (await selectDestinations(db, managedBy(caller))).map((each) =>
        describeDestination(keyring, caller, each),
      );
    },

    'notification.key': () => ({ key: vapidKeys(keyring).publicKey }),

    async 'notification.subscribe'({ endpoint, keys, ...wishes }, context) {
      const credentialId = userOf(context).credential.id;
      const subscription = { url: (await vet(db, userOf(context), endpoint)).href, keys };
      try {
        pushPosting(relay, subscription, testMessage());
      } catch {
        throw new PtylineError(
          'invalid_input',
          "Bad keys: give p256dh and auth as the browser's subscription has them.",
        );
      }
      const endpointDigest = keyring.mac('push endpoint', subscription.url).toString('base64url');
      const sealed = keyring.seal(JSON.stringify(subscription));
      return context.commit(async (tx) => {
        await tx
          .delete(destinations)
          .where(or(eq(destinations.credentialId, credentialId), eq(destinations.endpointDigest, endpointDigest)));
        return add(tx, context, wishes, { type: 'push', sealed, credentialId, endpointDigest });
      });
    },

    async 'notification.webhook'({ url: given, type, workspace: ref, ...wishes }, context) {
      const caller = userOf(context);
      const workspace = ref === undefined ? null : await findWorkspace(db, caller, ref, context.scope);
      if (workspace) mustHaveRole(caller, workspace, 'admin');
      const [{ href: url, hostname }, secret] = [await vet(db, caller, given), newSecret()];
      const row = {
        type: type ?? (hostname === 'hooks.slack.com' ? 'slack' : 'json'),
        sealed: keyring.seal(JSON.stringify({ url, secret })),
        workspaceId: workspace?.id ?? null,
      } as const;
      return context.commit(async (tx) => ({ ...(await add(tx, context, wishes, row)), secret }));
    },

    'notification.configure': ({ id, ...wishes }, context) =>
      context.commit(async (tx) => {
        await find(tx, context, id);
        await tx
          .update(destinations)
          .set({ id, ...wishes })
          .where(eq(destinations.id, id));
        return describe(tx, context, id);
      }),

    async 'notification.test'({ id }, context) {
      const destination = await find(db, context, id);
      if ((await tests.count(context.actor.id)) !== null)
        throw new PtylineError('rate_limited', `You can send ${TESTS_PER_MINUTE} tests a minute. Wait a little.`);
      const { verdict, text } = await send(relay, destination, testMessage());
      const result = { at: new Date().toISOString(), ok: verdict === 'delivered', text };
      await noteResult(relay, id, result.ok, text);
      return context.commit(() => Promise.resolve(result));
    },

    'notification.remove': ({ id }, context) =>
      context.commit(async (tx) => {
        await find(tx, context, id);
        await tx.delete(destinations).where(eq(destinations.id, id));
        return {};
      }),

    'notification.allowed': async () => ({ allowed: await allowedIn(db) }),

    'notification.allow': ({ network }, context) =>
      context.commit(async (tx) => {
        await tx
          .insert(allowedNetworks)
          .values({ network: readNetwork(network) })
          .onConflictDoNothing();
        return { allowed: await allowedIn(tx) };
      }),

    'notification.disallow': ({ network }, context) =>
      context.commit(async (tx) => {
        const gone = await tx
          .delete(allowedNetworks)
          .where(eq(allowedNetworks.network, readNetwork(network)))
          .returning();
        if (gone.length === 0)
          throw new PtylineError('not_found', `${network} is not on the list. See it with: ptyline webhook allow`);
        return { allowed: await allowedIn(tx) };
      }),
  };
}

function testMessage(): Message {
  const words = { title: 'A test from ptyline', body: 'Notifications reach you here.' };
  return { ...words, id: newId('msg'), kind: 'test', topic: 'test', path: '/notifications', at: new Date() };
}

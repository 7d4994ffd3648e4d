import { PtylineError, type Output } from '@ptyline/protocol';
import { eq } from 'drizzle-orm';
import { found, userOf, type Handlers } from '../../context.ts';
import type { Relay } from '../../relay.ts';
import { assistantOff, modelProvider } from '../../store/provider-schema.ts';
import { findWorkspace } from '../../workspaces/directory.ts';
import { endpointOf, type Choice, type Endpoint } from './endpoint.ts';
import { NoAssistant, SETTINGS_CHANGED, type Provider } from './models.ts';
import { tryEndpoint } from './trial.ts';
import { usageOf } from './usage.ts';

type Name = `assistant.${'status' | 'models' | 'usage' | 'enable' | 'settings' | 'configure' | 'reset' | 'test'}`;
type Settings = Output<'assistant.settings'>;

const UNSET: Settings = { source: null, provider: null, url: null, model: null, context: null, hasKey: false };

function settingsOf(source: Provider['source'], { provider, url, model, context, key }: Endpoint): Settings {
  return { source, provider, url, model, context, hasKey: key !== null };
}

export function providerHandlers(relay: Relay): Pick<Handlers, Name> {
  const { db, keyring, models, connections } = relay;
  const { endpoint: fromEnvironment } = relay.settings.ai;

  function statusOf(enabled: boolean): Output<'assistant.status'> {
    const { line, catalogue } = models.provider ?? {};
    const model = catalogue?.known ?? null;
    return { configured: line !== undefined, enabled, provider: line?.endpoint.provider ?? null, model };
  }

  function inUse(): Provider {
    if (!models.provider) throw new NoAssistant('unset');
    return models.provider;
  }

  const chosen = (choice: Choice): Endpoint =>
    endpointOf(choice, { url: 'The URL', key: 'The API key' }, models.provider?.line.endpoint);

  async function changed<T>(committed: Promise<T>): Promise<T> {
    const output = await committed;
    await relay.bulletins.post(SETTINGS_CHANGED, null);
    connections.listChanged('assistant');
    return output;
  }

  return {
    async 'assistant.status'({ workspace: ref }, context) {
      const workspace = ref === undefined ? null : await findWorkspace(db, userOf(context), ref, context.scope);
      return statusOf(!workspace || models.isOn(workspace.id));
    },

    'assistant.models': () => models.provider?.catalogue.names() ?? [],

    'assistant.usage'({ days }, context) {
      const { user } = userOf(context);
      return usageOf(db, days, user.admin ? undefined : user.id);
    },

    'assistant.enable'({ enabled }, context) {
      const { id: workspaceId } = found(context, 'workspace');
      return changed(
        context.commit(async (tx) => {
          if (enabled) await tx.delete(assistantOff).where(eq(assistantOff.workspaceId, workspaceId));
          else await tx.insert(assistantOff).values({ workspaceId }).onConflictDoNothing();
          return statusOf(enabled);
        }),
      );
    },

    'assistant.settings': () =>
      models.provider ? settingsOf(models.provider.source, models.provider.line.endpoint) : UNSET,

    'assistant.configure'(choice, context) {
      if (fromEnvironment)
        throw new PtylineError(
          'conflict',
          "The relay's environment sets the provider, and that wins. Change PTYLINE_AI_* there, or start the relay without them.",
        );
      const endpoint = chosen(choice);
      const { key, ...shown } = endpoint;
      return changed(
        context.commit(async (tx, alsoAudit) => {
          await tx.delete(modelProvider);
          await tx.insert(modelProvider).values({ ...shown, sealedKey: key && keyring.seal(key) });
          if (key !== (models.provider?.line.endpoint.key ?? null))
            alsoAudit({ action: 'assistant.key', details: { removed: key === null } });
          return settingsOf('stored', endpoint);
        }),
      );
    },

    'assistant.reset': (_input, context) =>
      changed(
        context.commit(async (tx) => {
          await tx.delete(modelProvider);
          return fromEnvironment ? settingsOf('environment', fromEnvironment) : UNSET;
        }),
      ),

    async 'assistant.test'({ provider, ...rest }, context) {
      const endpoint = chosen(provider ? { provider, ...rest } : { ...keyless(inUse().line.endpoint), ...rest });
      const caller = { userId: userOf(context).user.id, signal: context.call.signal ?? new AbortController().signal };
      const result = await tryEndpoint(models, endpoint, caller);
      return context.commit(() => Promise.resolve(result));
    },
  };
}

function keyless({ provider, url, model, context }: Endpoint): Choice {
  return { provider, url, model: model ?? undefined, context };
}

import { PROVIDER_NAMES, PROVIDERS, PtylineError, type Output, type ProviderName } from '@ptyline/protocol';
import { InvalidArgumentError, type Command } from 'commander';
import { examples, wholeNumber } from '../arguments.ts';
import { callRelay, connectRelay, using } from '../connect.ts';
import { usage, type Invocation } from '../invocation.ts';
import { withPrompts } from '../prompt.ts';

type Settings = Output<'assistant.settings'>;

interface Changes {
  url?: string;
  model?: string;
  context?: number;
  key?: string | boolean;
}

/** Longer than the relay waits for a model to load and answer. */
const TEST_TIMEOUT = 15 * 60_000;
const UNSET = 'No provider is set. A relay admin sets one with: ptyline assistant set PROVIDER';

function providerName(text: string): ProviderName {
  const name = PROVIDER_NAMES.find((each) => each === text.trim().toLowerCase());
  if (name) return name;
  throw new InvalidArgumentError(`Give one of: ${PROVIDER_NAMES.join(', ')}.`);
}

function describe({ source, provider, url, model, context, hasKey }: Settings): string[] {
  if (!provider) return [UNSET];
  return [
    `provider: ${provider}`,
    `url: ${url}`,
    `model: ${model ?? 'the first that the server lists'}`,
    `context: ${context} tokens`,
    `key: ${hasKey ? 'set' : 'none'}`,
    `from: ${source === 'environment' ? "the relay's environment (PTYLINE_AI_*)" : "the relay's database"}`,
  ];
}

export function addAssistantCommands(program: Command, invocation: Invocation): void {
  const call = callRelay(invocation);
  const assistant = examples(
    program.command('assistant').description("set up the assistant's model provider, and see its token use"),
    'ptyline assistant status',
    'ptyline assistant set anthropic',
    'ptyline assistant set ollama --model qwen3:8b',
    'ptyline assistant set openai-compatible --url https://openrouter.ai/api/v1 --key --model MODEL',
    'ptyline assistant test',
    'ptyline assistant models',
    'ptyline assistant usage --days 7',
    'ptyline assistant off ops',
    'ptyline assistant on ops',
    'ptyline assistant unset',
  );

  assistant
    .command('status')
    .description('show the provider and model; to a relay admin, all their settings')
    .option('--workspace <W>', 'also say whether the assistant is on there')
    .action(async ({ workspace }: { workspace?: string }) => {
      const [status, { admin }] = [await call('assistant.status', { workspace }), await call('auth.whoami', {})];
      const settings = admin ? await call('assistant.settings', {}) : null;
      const brief = [`provider: ${status.provider}`, ...(status.model ? [`model: ${status.model}`] : [])];
      invocation.result(
        { ...settings, ...status },
        ...(settings ? describe(settings) : status.configured ? brief : [UNSET]),
        ...(workspace === undefined ? [] : [`in ${workspace}: ${status.enabled ? 'on' : 'off'}`]),
      );
    });

  assistant
    .command('set')
    .argument('[PROVIDER]', `one of ${PROVIDER_NAMES.join(', ')}`, providerName)
    .description('set the provider, or change some of its settings (relay admins)')
    .option('--url <URL>', "its address, if that is not the provider's usual one")
    .option('--model <NAME>', 'the default model')
    .option('--context <TOKENS>', "how much of the model's context to use", wholeNumber)
    .option('--key [KEY]', 'its API key; asked for or read from stdin if left out, which keeps it out of shell history')
    .option('--no-key', 'send no key')
    .action(async (named: ProviderName | undefined, { key: flag, ...changes }: Changes) => {
      const before = await call('assistant.settings', {});
      const provider = named ?? before.provider;
      if (!provider) throw usage(`Name a provider: ${PROVIDER_NAMES.join(', ')}.`);
      const kept = provider === before.provider ? before : null;
      const needsKey = (provider === 'anthropic' || provider === 'openai') && !kept && before.source !== 'environment';
      const asked = flag === true || flag === '-' || (flag === undefined && needsKey);
      const key = asked ? await withPrompts((ask) => ask('API key', true)) : flag === false ? null : flag;
      const model = (changes.model ?? kept?.model)?.trim() || undefined;
      const [url, context] = [changes.url ?? kept?.url ?? undefined, changes.context ?? kept?.context ?? undefined];
      const settings = await call('assistant.configure', { provider, url, model, context, key });
      invocation.result(settings, ...describe(settings));
      if (!invocation.options.json) invocation.note('Try it with: ptyline assistant test');
    });

  assistant
    .command('unset')
    .description('remove the stored provider and its key (relay admins)')
    .action(async () => {
      const settings = await call('assistant.reset', {});
      invocation.result(
        settings,
        settings.source
          ? "No provider is stored. The one in the relay's environment stays."
          : 'No provider is set now.',
      );
    });

  assistant
    .command('test')
    .description('ask the provider one short question (relay admins)')
    .option('--model <NAME>', 'try this model, and not the default')
    .action(async ({ model }: { model?: string }) => {
      const result = await using(connectRelay(invocation), (client) =>
        client.call('assistant.test', { model }, { timeout: TEST_TIMEOUT }),
      );
      if (result.problem) return invocation.fail(new PtylineError('provider_failed', result.problem), result);
      invocation.result(
        result,
        `${result.model} (${PROVIDERS[result.provider].label}) answered in ${result.milliseconds} ms.`,
        ...(result.tools ? [] : ['It does not support tools, so it can only answer.']),
      );
    });

  assistant
    .command('models')
    .description("list the provider's models, the default first")
    .action(async () => {
      const names = await call('assistant.models', {});
      invocation.result(names, ...names);
      if (names.length === 0 && !invocation.options.json)
        invocation.note('There is no model to list. A relay admin can find out why with: ptyline assistant test');
    });

  assistant
    .command('usage')
    .description("show your token use; to a relay admin, everyone's")
    .option('--days <N>', 'over this many days, today included', wholeNumber, 30)
    .action(async ({ days }: { days: number }) => {
      const users = await call('assistant.usage', { days });
      if (invocation.options.json) return invocation.result(users);
      invocation.table(
        users.flatMap(({ user, removed, models }) => models.map((used) => ({ user, removed, ...used }))),
        {
          USER: ({ user, removed }) => (removed ? `${user} (removed)` : user),
          MODEL: ({ model }) => model,
          REQUESTS: ({ requests, uncounted }) => `${requests}${uncounted > 0 ? ` (${uncounted} uncounted)` : ''}`,
          'TOKENS IN': ({ input }) => String(input),
          'TOKENS OUT': ({ output }) => String(output),
        },
        'Nothing was asked in that time. Ask with: ptyline ask QUESTION',
      );
    });

  for (const enabled of [true, false]) {
    const word = enabled ? 'on' : 'off';
    assistant
      .command(word)
      .argument('<W>')
      .description(`turn the assistant ${word} in a workspace${enabled ? '' : ', and stop its answers'} (its admins)`)
      .action(async (workspace: string) => {
        const status = await call('assistant.enable', { workspace, enabled });
        invocation.result(status, `The assistant is ${word} in ${workspace}.`);
        if (enabled && !status.configured && !invocation.options.json) invocation.note(UNSET);
      });
  }
}

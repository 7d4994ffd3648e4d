<script lang="ts">
  import { CONTEXT_TOKENS, PROVIDER_NAMES, PROVIDERS, type Input, type Output, type ProviderName } from '@ptyline/protocol';
  import { onDestroy, untrack } from 'svelte';
  import { useRelay } from '../state/relay.svelte.ts';
  import FormDialog from '../ui/FormDialog.svelte';
  import { Trial } from './trial.svelte.ts';
  import TrialResult from './TrialResult.svelte';

  let { settings, onclose }: { settings: Output<'assistant.settings'>; onclose: () => void } = $props();
  const id = $props.id();
  const relay = useRelay();
  const trial = new Trial(relay.client);
  const plain = { autocomplete: 'off', autocapitalize: 'none', spellcheck: false } as const;

  function formFor(provider: ProviderName) {
    const { url, model, context } = provider === settings.provider ? settings : { url: '', model: '', context: null };
    return { provider, url: url ?? '', model: model ?? '', context, key: '', dropKey: false };
  }

  let form = $state(untrack(() => formFor(settings.provider ?? 'anthropic')));
  let models = $state.raw<string[]>([]);
  const defaults = $derived(PROVIDERS[form.provider]);
  const keeps = $derived(settings.hasKey && form.provider === settings.provider);
  const choice: Input<'assistant.configure'> = $derived({
    provider: form.provider,
    url: form.url,
    model: form.model.trim() || undefined,
    context: form.context ?? undefined,
    key: form.key || (form.dropKey ? null : undefined),
  });

  function choose(provider: ProviderName): void {
    [form, models] = [formFor(provider), []];
  }

  async function test(): Promise<void> {
    await trial.run(choice);
    models = trial.result?.models ?? models;
  }

  $effect(() => void (choice && untrack(() => trial.forget())));
  untrack(() => relay.client.call('assistant.models', {})).then((names) => form.provider === settings.provider && (models = names), () => undefined);
  onDestroy(() => trial.forget());
</script>

<FormDialog title="Model provider" verb="Save" action={() => relay.client.call('assistant.configure', choice)} {onclose}>
  <label>
    Provider
    <select bind:value={() => form.provider, choose}>
      {#each PROVIDER_NAMES as name (name)}<option value={name}>{PROVIDERS[name].label}</option>{/each}
    </select>
  </label>
  <label>URL <input {...plain} inputmode="url" required={!defaults.url} bind:value={form.url} placeholder={defaults.url ?? 'http://localhost:8000/v1'} /></label>
  <label>
    API key
    <input type="password" autocomplete="new-password" bind:value={form.key} placeholder={keeps && !form.dropKey ? 'Stored. Type one to replace it' : form.provider === 'anthropic' || form.provider === 'openai' ? '' : 'If the server needs one'} />
  </label>
  {#if keeps && !form.key}<label class="check"><input type="checkbox" bind:checked={form.dropKey} />Remove the stored key</label>{/if}
  <div class="pair">
    <label>Default model <input {...plain} list="{id}-models" bind:value={form.model} placeholder={defaults.model ?? "The server's first"} /></label>
    <label>Context in tokens <input type="number" min={CONTEXT_TOKENS.min} max={CONTEXT_TOKENS.max} bind:value={form.context} placeholder={String(defaults.context)} /></label>
  </div>
  <datalist id="{id}-models">{#each models as name (name)}<option value={name}></option>{/each}</datalist>
  {#if form.provider === 'ollama'}
    <p class="hint">Ollama silently cuts a prompt that is over its context. To raise the number here, first start Ollama with the same in <code>OLLAMA_CONTEXT_LENGTH</code>.</p>
  {/if}
  <div class="row">
    <button type="button" onclick={test}>Test connection</button>
    <span class="hint">It also fills the list of models.</span>
  </div>
  <TrialResult {trial} />
</FormDialog>

<style>
  .pair { display: grid; grid-template-columns: 3fr 2fr; gap: 10px; }
</style>

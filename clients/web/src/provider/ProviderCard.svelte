<script lang="ts">
  import { PROVIDERS, type Output } from '@ptyline/protocol';
  import { onDestroy, untrack } from 'svelte';
  import { Polled } from '../glance/polled.svelte.ts';
  import { useRelay } from '../state/relay.svelte.ts';
  import FormDialog from '../ui/FormDialog.svelte';
  import { counted } from '../wording.ts';
  import { Trial } from './trial.svelte.ts';
  import TrialResult from './TrialResult.svelte';

  /** Only a relay admin has `settings`. */
  let { status, settings }: { status: Output<'assistant.status'>; settings: Output<'assistant.settings'> | null } = $props();
  const relay = useRelay();
  const trial = new Trial(relay.client);
  const chosen = $derived(JSON.stringify([status.provider, settings]));
  const listed = new Polled(relay, () => (chosen ? { fetch: () => relay.client.call('assistant.models', {}), everyMs: null } : null));
  const models = $derived(listed.value ?? []);
  let removing = $state(false);

  $effect(() => void (chosen && untrack(() => trial.forget())));
  onDestroy(() => trial.forget());
</script>

<div class="card stack">
  <dl>
    <dt>Provider</dt><dd>{status.provider && PROVIDERS[status.provider].label}</dd>
    {#if settings}<dt>URL</dt><dd class="mono">{settings.url}</dd>{/if}
    <dt>Default model</dt><dd class="mono">{status.model ?? models[0] ?? 'The first that the server lists'}</dd>
    {#if settings}
      <dt>API key</dt><dd>{settings.hasKey ? 'Set, and never shown' : 'None'}</dd>
      <dt>Context</dt><dd>{counted(settings.context ?? 0, 'token')}</dd>
    {/if}
    {#if models.length > 1}
      <dt>Models</dt>
      <dd>
        <details>
          <summary>{models.length.toLocaleString()} to choose from in a conversation</summary>
          <ul class="mono">{#each models as name (name)}<li>{name}</li>{/each}</ul>
        </details>
      </dd>
    {/if}
  </dl>
  {#if settings}
    {#if settings.source === 'environment'}
      <p class="hint">The relay's environment sets these, and that wins over this page. To set them here, start the relay without <code>PTYLINE_AI_PROVIDER</code> and the variables that go with it.</p>
    {/if}
    <div class="row">
      <button disabled={!relay.online} onclick={() => trial.run({})}>Test connection</button>
      {#if settings.source === 'stored'}<button class="plain danger" disabled={!relay.online} onclick={() => (removing = true)}>Remove</button>{/if}
    </div>
    <TrialResult {trial} />
  {/if}
</div>

{#if removing}
  <FormDialog title="Remove the provider?" verb="Remove" danger action={() => relay.client.call('assistant.reset', {})} onclose={() => (removing = false)}>
    <p>Its key is deleted, answers in progress stop, and nobody can ask until another is set. Conversations stay.</p>
  </FormDialog>
{/if}

<style>
  .card { padding: 16px; }
  dl { display: grid; grid-template-columns: auto minmax(0, 1fr); align-items: baseline; gap: 8px 20px; margin: 0; }
  dt { color: var(--muted); }
  dd { margin: 0; overflow-wrap: anywhere; }
  summary { cursor: pointer; }
  ul { columns: 240px; margin-top: 8px; line-height: 1.6; }
</style>

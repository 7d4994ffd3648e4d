<script lang="ts">
  import Page from '../frame/Page.svelte';
  import { useRelay } from '../state/relay.svelte.ts';
  import Copyable from '../ui/Copyable.svelte';
  import Empty from '../ui/Empty.svelte';
  import { following } from './following.svelte.ts';
  import ProviderCard from './ProviderCard.svelte';
  import ProviderDialog from './ProviderDialog.svelte';
  import TokenUse from './TokenUse.svelte';
  import WorkspaceSwitch from './WorkspaceSwitch.svelte';

  const relay = useRelay();
  const known = following(relay, 'assistant', async () => {
    const [status, settings] = await Promise.all([relay.client.call('assistant.status', {}), relay.me.admin ? relay.client.call('assistant.settings', {}) : null]);
    return { status, settings };
  });
  const settings = $derived(known.value?.settings);
  const need = $derived({ loaded: known.value !== undefined, error: known.error?.message ?? null, refresh: () => known.refresh() });
  let editing = $state(false);
</script>

<Page title="Assistant" needs={[need, relay.workspaces]}>
  {#snippet actions()}
    {#if settings && settings.source !== 'environment'}
      <button class="primary" disabled={!relay.online} onclick={() => (editing = true)}>{settings.source ? 'Change provider' : 'Set up a provider'}</button>
    {/if}
  {/snippet}

  <section>
    <h2>Model provider</h2>
    {#if known.value?.status.configured}
      <ProviderCard {...known.value} />
      <p class="hint">A question goes there with the terminal's recent commands, output and screen, masked as recordings are.</p>
    {:else}
      <div class="card">
        <Empty icon="key" title="No provider yet">
          <p>The assistant needs a model from Anthropic, OpenAI, Ollama or any OpenAI-compatible server.{settings ? '' : ' A relay admin can set one up.'}</p>
          {#if settings}<Copyable what="command" text="ptyline assistant set PROVIDER" />{/if}
        </Empty>
      </div>
    {/if}
  </section>
  <section>
    <h2>Workspaces</h2>
    <ul class="card">{#each relay.places as workspace (workspace.id)}<WorkspaceSwitch {workspace} />{/each}</ul>
    <p class="hint">A workspace's admins can turn the assistant off there, which also stops its answers in progress.</p>
  </section>
  <section><TokenUse /></section>
</Page>

{#if editing && settings}<ProviderDialog {settings} onclose={() => (editing = false)} />{/if}

<style>
  section { display: grid; grid-template-columns: minmax(0, 1fr); gap: 8px; }
</style>

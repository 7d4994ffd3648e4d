<script lang="ts">
  import type { Workspace } from '@ptyline/protocol';
  import { notices } from '../state/notices.svelte.ts';
  import { useRelay } from '../state/relay.svelte.ts';
  import Dot from '../ui/Dot.svelte';
  import { describeWorkspace } from '../wording.ts';
  import { following } from './following.svelte.ts';

  let { workspace }: { workspace: Workspace } = $props();
  const relay = useRelay();
  const name = $derived(describeWorkspace(workspace.name, relay.me.name));
  const status = following(relay, 'assistant', () => relay.client.call('assistant.status', { workspace: workspace.id }));
</script>

<li class="row">
  <span class="name grow">{name}</span>
  {#if status.value}
    {const { enabled } = $derived(status.value)}
    {const verb = $derived(enabled ? 'Turn off' : 'Turn on')}
    <Dot tone={enabled ? 'good' : 'quiet'} /><span>{enabled ? 'On' : 'Off'}</span>
    {#if workspace.role === 'admin'}
      <button aria-label="{verb} in {name}" disabled={!relay.online} onclick={() => notices.report(relay.client.call('assistant.enable', { workspace: workspace.id, enabled: !enabled }))}>{verb}</button>
    {/if}
  {:else if status.error}
    <span class="hint">{status.error.message}</span>
  {/if}
</li>

<style>
  li { min-height: 47px; padding: 8px 14px; }
  li:not(:first-child) { border-top: 1px solid var(--border); }
  button { min-width: 76px; margin-left: 8px; }
</style>

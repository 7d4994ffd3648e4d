<script lang="ts">
  import type { Workspace } from '@ptyline/protocol';
  import { href } from '../address.ts';
  import { useRelay } from '../state/relay.svelte.ts';
  import type { Chat } from './chat.svelte.ts';

  let { chat, workspace }: { chat: Chat; workspace: Workspace } = $props();
  const relay = useRelay();
</script>

{#if !chat.status.value?.configured}
  <p>This relay has no model provider. {#if relay.me.admin}<a href={href('/assistant')}>Set one up</a>.{:else}One of its admins can set one up.{/if}</p>
{:else}
  <p>This workspace has turned the assistant off. {#if workspace.role === 'admin'}<a href={href('/assistant')}>Turn it on</a>.{:else}One of its admins can turn it on.{/if}</p>
{/if}

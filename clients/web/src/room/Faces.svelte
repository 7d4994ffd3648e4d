<script lang="ts">
  import type { Session } from '@ptyline/protocol';
  import { useRelay } from '../state/relay.svelte.ts';
  import Avatar from '../ui/Avatar.svelte';
  import { lookersAt } from './lookers.ts';

  const MOST = 3;

  /** The others who are looking at these sessions. */
  let { sessions }: { sessions: Session[] } = $props();
  const relay = useRelay();
  const others = $derived(lookersAt(sessions).filter(({ actor }) => actor.id !== relay.me.id));
  const label = $derived(`Looking: ${others.map(({ actor }) => actor.name).join(', ')}`);
</script>

{#if others.length > 0}
  <span class="row" role="img" aria-label={label} title={label}>
    {#each others.slice(0, MOST) as { actor: { id, name, kind }, at } (id)}
      <Avatar {name} {kind} active={at.some(({ controller }) => controller?.id === id)} />
    {/each}
    {#if others.length > MOST}+{others.length - MOST}{/if}
  </span>
{/if}

<style>
  .row { flex: none; gap: 2px; color: var(--muted); font-size: 12px; }
  .row > :global(span) { width: 20px; height: 20px; font-size: 10px; }
</style>

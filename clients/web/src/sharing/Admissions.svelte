<script lang="ts">
  import type { Session } from '@ptyline/protocol';
  import AdmissionCard from './AdmissionCard.svelte';

  /** A crowd must not cover the terminal. */
  const MOST_CARDS = 2;

  let { session, acted }: { session: Session; acted: () => void } = $props();
  const waiting = $derived(session.waiting ?? []);
</script>

{#each waiting.slice(0, MOST_CARDS) as guest (guest.id)}<div class="floating card"><AdmissionCard {session} {guest} {acted} /></div>{/each}
{#if waiting.length > MOST_CARDS}<p class="floating hint more">{waiting.length - MOST_CARDS} more waiting</p>{/if}

<style>
  .card { border-color: var(--accent); }
  .more { padding: 4px 10px; }
</style>

<script lang="ts">
  import { describeAdmission } from '@ptyline/client';
  import type { Session } from '@ptyline/protocol';
  import { untrack } from 'svelte';
  import SessionPane from '../session/SessionPane.svelte';
  import { provideRelay, type Relay } from '../state/relay.svelte.ts';

  let { relay, id }: { relay: Relay; id: string } = $props();
  provideRelay(untrack(() => relay));
</script>

{#snippet heading(session: Session | undefined)}
  <div class="heading row grow">
    <h1 class="clip">{session?.name ?? 'Shared terminal'}</h1>
    {#if session?.invitation}
      <span class="tag wide-only">shared by {session.invitation.by}</span>
      <span class="hint clip grow wide-only">{describeAdmission(session)}</span>
    {/if}
  </div>
{/snippet}

<svelte:head><title>Shared terminal · ptyline</title></svelte:head>

<main><SessionPane {id} {heading} watching /></main>

<style>
  main { position: fixed; inset: 0; display: flex; }
  .heading { gap: 10px; padding-left: 6px; }
</style>

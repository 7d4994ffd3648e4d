<script lang="ts">
  import { useRelay } from '../state/relay.svelte.ts';
  import Avatar from '../ui/Avatar.svelte';
  import Dialog from '../ui/Dialog.svelte';
  import Icon from '../ui/Icon.svelte';
  import { lookersAt } from './lookers.ts';
  import type { Room } from './room.svelte.ts';

  let { room }: { room: Room } = $props();
  const relay = useRelay();
  const lookers = $derived(lookersAt(room.sessions));
  let open = $state(false);
</script>

<button class="plain people" aria-label="Who is looking where: {lookers.length}" title="Who is looking where" onclick={() => (open = true)}><Icon name="users" />{lookers.length}</button>

{#snippet list(close: () => void)}
  <ul class="stack">
    {#each lookers as { actor: { id, name, kind }, at } (id)}
      <li class="row">
        <Avatar {name} {kind} />
        <span class="name">{name}</span>
        <span class="hint grow">{id === relay.me.id ? 'you' : kind === 'user' ? '' : kind}</span>
        {#each at as session (session.id)}
          <button onclick={() => (close(), room.show(session))}>
            <span class="clip">{session.name}</span>
            {#if session.controller?.id === id}<span class="tag asking">has control</span>{/if}
          </button>
        {/each}
      </li>
    {:else}
      <li class="muted">Nobody has a terminal of this workspace open.</li>
    {/each}
  </ul>
  <footer><button onclick={close}>Close</button></footer>
{/snippet}

{#if open}<Dialog title="Who is looking where" onclose={() => (open = false)} children={list} />{/if}

<style>
  .people { padding: 0 7px; }
  li { flex-wrap: wrap; }
  li button { max-width: 100%; }
  footer { margin-top: 18px; text-align: right; }
</style>

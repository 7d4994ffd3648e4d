<script lang="ts">
  import { labelOf, unmarked, type Session } from '@ptyline/protocol';
  import { useRelay } from '../state/relay.svelte.ts';
  import Avatar from '../ui/Avatar.svelte';
  import Dialog from '../ui/Dialog.svelte';

  const MOST_FACES = 4;

  let { session }: { session: Session } = $props();
  const relay = useRelay();
  let open = $state(false);

  const people = $derived(session.views.map(({ actor }) => actor).filter(({ id }, index, all) => all.findIndex((other) => other.id === id) === index));
  const names = $derived(`Here: ${people.map(labelOf).join(', ')}`);
  const clientsOf = (id: string): string => session.views.filter(({ actor }) => actor.id === id).map(({ client }) => client).join(', ');

  function roleOf(id: string): string {
    if (session.controller?.id === id) return 'has control';
    return session.requests.some((request) => request.id === id) ? 'asking' : 'watching';
  }
</script>

<button class="plain faces" aria-label={names} title={names} onclick={() => (open = true)}>
  {#each people.slice(0, MOST_FACES) as { id, name, kind } (id)}
    <span class="wide-only"><Avatar {name} {kind} active={session.controller?.id === id} /></span>
  {/each}
  {#if people.length > MOST_FACES}<span class="wide-only">+{people.length - MOST_FACES}</span>{/if}
  <span class="narrow-only"><Avatar name={people.length > 9 ? '+' : String(people.length)} /></span>
</button>

{#snippet list(close: () => void)}
  <ul class="stack">
    {#each people as { id, name, kind } (id)}
      <li class="row">
        <Avatar {name} {kind} active={session.controller?.id === id} />
        <span class="name">{unmarked(name)}</span>
        <span class="hint grow clip">{id === relay.me.id ? 'you · ' : kind === 'user' ? '' : `${kind} · `}{clientsOf(id)}</span>
        <span class="tag">{roleOf(id)}</span>
      </li>
    {/each}
  </ul>
  <footer><button onclick={close}>Close</button></footer>
{/snippet}

{#if open}<Dialog title="Who is here" onclose={() => (open = false)} children={list} />{/if}

<style>
  .faces { gap: 3px; padding: 0 3px; }
  footer { margin-top: 18px; text-align: right; }
  @media (min-width: 761px) {
    .narrow-only { display: none; }
  }
</style>

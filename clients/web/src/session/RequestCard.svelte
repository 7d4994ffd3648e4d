<script lang="ts">
  import { labelOf, type Actor, type Session } from '@ptyline/protocol';
  import { href, sessionPath } from '../address.ts';
  import { notices } from '../state/notices.svelte.ts';
  import { useRelay } from '../state/relay.svelte.ts';
  import Menu from '../ui/Menu.svelte';
  import Petition from '../ui/Petition.svelte';
  import { PERIODS } from './periods.ts';

  /** `acted` is given where the card is on its session's terminal, which then wants the keyboard back. */
  let { session, asker, acted, grant = 'Grant' }: { session: Session; asker: Actor; acted?: () => void; grant?: string } = $props();
  const relay = useRelay();
  const owner = $derived(relay.agents.items.find(({ id }) => id === asker.id)?.owner);

  function answer(method: 'lease.grant' | 'lease.deny', forMs?: number): void {
    notices.report(relay.client.call(method, { session: session.id, to: asker.id, forMs }));
    acted?.();
  }
</script>

<Petition from={asker}>
  <p>
    <span class="name">{labelOf(asker)}</span>
    {#if owner}<span class="muted">({owner}'s agent)</span>{/if}
    asks for control
    {#if !acted}of <a href={href(sessionPath(session.id))}>{session.name}</a> on {session.host}{/if}
  </p>
  {#if asker.kind === 'agent'}<p class="hint">With it, it can type anything without asking.</p>{/if}
  {#if asker.kind === 'guest'}<p class="hint">With it, they can do all that this shell's user can.</p>{/if}
  {#snippet answers()}
    <button onclick={() => answer('lease.deny')}>Decline</button>
    <button class="primary" onclick={() => answer('lease.grant')}>{grant}</button>
    <Menu label="Grant for a time" icon="down" groups={[PERIODS.map(({ label, ms }) => ({ label: `For ${label}`, run: () => answer('lease.grant', ms) }))]} />
  {/snippet}
</Petition>

<script lang="ts">
  import { labelOf, type Actor, type Session } from '@ptyline/protocol';
  import { href, sessionPath } from '../address.ts';
  import { notices } from '../state/notices.svelte.ts';
  import { useRelay } from '../state/relay.svelte.ts';
  import Avatar from '../ui/Avatar.svelte';
  import Menu from '../ui/Menu.svelte';
  import Steady from '../ui/Steady.svelte';
  import { PERIODS } from './periods.ts';

  /** `acted` is given where the card is on its session's terminal, which then wants the keyboard back. */
  let { session, asker, acted }: { session: Session; asker: Actor; acted?: () => void } = $props();
  const relay = useRelay();
  const owner = $derived(relay.agents.items.find(({ id }) => id === asker.id)?.owner);

  function answer(method: 'lease.grant' | 'lease.deny', forMs?: number): void {
    notices.report(relay.client.call(method, { session: session.id, to: asker.id, forMs }));
    acted?.();
  }
</script>

<!-- A request never takes the focus: the controller may be typing, and Enter must not answer it. -->
<div class="request" role="alert">
  <div class="row asker">
    <Avatar name={asker.name} kind={asker.kind} />
    <div>
      <p>
        <span class="name">{labelOf(asker)}</span>
        {#if owner}<span class="muted">({owner}'s agent)</span>{/if}
        asks for control
        {#if !acted}of <a href={href(sessionPath(session.id))}>{session.name}</a> on {session.host}{/if}
      </p>
      {#if asker.kind === 'agent'}<p class="hint">With it, it can type anything without asking.</p>{/if}
      {#if asker.kind === 'guest'}<p class="hint">With it, they can do all that this shell's user can.</p>{/if}
    </div>
  </div>
  <Steady>
    <div class="row answers">
      <button onclick={() => answer('lease.deny')}>Decline</button>
      <button class="primary" onclick={() => answer('lease.grant')}>Grant</button>
      <Menu label="Grant for a time" icon="down" groups={[PERIODS.map(({ label, ms }) => ({ label: `For ${label}`, run: () => answer('lease.grant', ms) }))]} />
    </div>
  </Steady>
</div>

<style>
  .request { display: flex; flex-wrap: wrap; align-items: center; justify-content: end; gap: 10px 18px; padding: 10px 8px 10px 12px; }
  .asker { flex: 1 1 auto; overflow-wrap: anywhere; }
  .answers { gap: 6px; }
</style>

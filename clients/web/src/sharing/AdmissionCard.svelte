<script lang="ts">
  import { labelOf, type Actor, type Session } from '@ptyline/protocol';
  import { notices } from '../state/notices.svelte.ts';
  import { useRelay } from '../state/relay.svelte.ts';
  import Petition from '../ui/Petition.svelte';

  let { session, guest, acted }: { session: Session; guest: Actor; acted: () => void } = $props();
  const relay = useRelay();

  function answer(method: 'guest.admit' | 'guest.decline'): void {
    notices.report(relay.client.call(method, { session: session.id, who: guest.id }));
    acted();
  }
</script>

<Petition from={guest}>
  <p><span class="name">{labelOf(guest)}</span> waits to be admitted</p>
  <p class="hint">They can then ask for control, or take it while nobody has it.</p>
  {#snippet answers()}
    <button onclick={() => answer('guest.decline')}>Decline</button>
    <button class="primary" onclick={() => answer('guest.admit')}>Admit</button>
  {/snippet}
</Petition>

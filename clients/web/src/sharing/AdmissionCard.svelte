<script lang="ts">
  import { labelOf, type Actor, type Session } from '@ptyline/protocol';
  import { notices } from '../state/notices.svelte.ts';
  import { useRelay } from '../state/relay.svelte.ts';
  import Avatar from '../ui/Avatar.svelte';
  import Steady from '../ui/Steady.svelte';

  let { session, guest, acted }: { session: Session; guest: Actor; acted: () => void } = $props();
  const relay = useRelay();

  function answer(method: 'guest.admit' | 'guest.decline'): void {
    notices.report(relay.client.call(method, { session: session.id, who: guest.id }));
    acted();
  }
</script>

<!-- It never takes the focus: the person sharing may be typing, and Enter must not answer it. -->
<div class="admission" role="alert">
  <div class="row who">
    <Avatar name={guest.name} kind={guest.kind} />
    <div>
      <p><span class="name">{labelOf(guest)}</span> waits to be admitted</p>
      <p class="hint">They can then ask for control, or take it while nobody has it.</p>
    </div>
  </div>
  <Steady>
    <div class="row">
      <button onclick={() => answer('guest.decline')}>Decline</button>
      <button class="primary" onclick={() => answer('guest.admit')}>Admit</button>
    </div>
  </Steady>
</div>

<style>
  .admission { display: flex; flex-wrap: wrap; align-items: center; justify-content: end; gap: 10px 18px; padding: 10px 10px 10px 12px; }
  .who { flex: 1 1 auto; overflow-wrap: anywhere; }
</style>

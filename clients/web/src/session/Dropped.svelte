<script lang="ts">
  import type { Session } from '@ptyline/protocol';
  import { Attempt } from '../state/attempt.svelte.ts';
  import { useRelay } from '../state/relay.svelte.ts';
  import { restartSession } from './start.ts';

  /** Why an SSH session's connection ended. */
  let { session }: { session: Session } = $props();
  const relay = useRelay();
  const attempt = new Attempt();
</script>

<div class="floating" role="alert">
  <p><strong>Disconnected from {session.ssh?.name}</strong><span>{attempt.error || session.ssh?.dropped}</span></p>
  {#if session.can.manage}
    <button class="primary" disabled={attempt.busy} onclick={() => attempt.run(() => restartSession(relay, session.id, true))}>
      {attempt.busy ? 'Reconnecting…' : 'Reconnect'}
    </button>
  {/if}
</div>

<style>
  .floating { display: flex; flex-wrap: wrap; align-items: center; gap: 8px 20px; max-width: 620px; padding: 10px 14px; pointer-events: auto; }
  p { display: grid; flex: 1 1 240px; overflow-wrap: anywhere; }
  span { color: var(--muted); font-size: 13px; }
</style>

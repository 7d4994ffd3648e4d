<script lang="ts">
  import { describeExit } from '@ptyline/client';
  import type { Session } from '@ptyline/protocol';
  import { href, reviewPath } from '../address.ts';
  import { notices } from '../state/notices.svelte.ts';
  import { useRelay } from '../state/relay.svelte.ts';
  import { restartSession } from './start.ts';

  let { session }: { session: Session } = $props();
  const relay = useRelay();
  const dropped = $derived(Boolean(session.ssh?.dropped));
  let busy = $state(false);

  function restart(): void {
    busy = true;
    notices.report(restartSession(relay, session.id, dropped).finally(() => (busy = false)));
  }
</script>

<span class={['tag clip', { bad: session.exitCode !== 0 }]}>{describeExit(session)}</span>
{#if !relay.guest}<a class="button wide-only" href={href(reviewPath(session.id))}>Review</a>{/if}
{#if session.can.manage && !session.ssh?.run}
  <button class="primary" disabled={busy} onclick={restart}>{!dropped ? 'Restart' : busy ? 'Reconnecting…' : 'Reconnect'}</button>
{/if}

<style>
  span { max-width: 38vw; padding: 4px 10px; border-radius: 13px; font-size: 13px; font-weight: 600; }
</style>

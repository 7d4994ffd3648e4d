<script lang="ts">
  import type { Session } from '@ptyline/protocol';
  import { askAboutFailure, canAsk } from '../assistant/asking.ts';
  import { useRelay } from '../state/relay.svelte.ts';
  import Activity from './Activity.svelte';
  import Failure from './Failure.svelte';
  import { ACTIVITY_MS } from './measures.ts';
  import { Polled } from './polled.svelte.ts';

  /** One session's directory, program and last failure, for its status line. */
  let { session }: { session: Session } = $props();
  const relay = useRelay();
  const { id, online, alive } = $derived(session);
  /** Nothing changes at a prompt or after the end, so it is asked only once for each. */
  const restingAt = $derived(!alive || session.shell?.atPrompt ? session.logCursor : null);
  const polled = new Polled(relay, () =>
    online ? { fetch: () => relay.client.call('session.activities', { ids: [id] }), everyMs: restingAt === null ? ACTIVITY_MS : null } : null);
  const activity = $derived(polled.value?.[0]);
</script>

{#if activity}
  <span class={['row', { 'wide-only': session.running ?? activity.failure }]}><Activity {activity} program={!session.running} /></span>
  {#if activity.failure && !session.running}
    <Failure failure={activity.failure} />
    {#if canAsk(relay, session.workspace)}<button class="plain" aria-label="Ask about this failure" onclick={() => askAboutFailure(relay, session)}><span>Ask<span class="wide-only">&nbsp;about this</span></span></button>{/if}
  {/if}
{/if}

<style>
  button.plain { height: 24px; margin-left: -12px; padding: 0 6px; color: var(--accent); font-size: 12px; outline-offset: -2px; }
</style>

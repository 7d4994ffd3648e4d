<script lang="ts">
  import type { Thread } from '@ptyline/client';
  import { untrack } from 'svelte';
  import { href, reviewPath, sessionPath } from '../address.ts';
  import { sidePanel } from '../frame/panels.svelte.ts';
  import { useRelay } from '../state/relay.svelte.ts';
  import Icon from '../ui/Icon.svelte';
  import type { Chat } from './chat.svelte.ts';
  import { draftOf } from './draft.svelte.ts';
  import type { Scrolling } from './scrolling.svelte.ts';
  import TurnView from './TurnView.svelte';
  import { isWaiting } from './wording.ts';

  /** Turns that are drawn at first, and with each press for more. */
  const PORTION = 30;

  /** Key it by its conversation. `acted` is told when a button that had the focus is about to go. */
  let { chat, thread, scrolling, acted }: { chat: Chat; thread: Thread; scrolling: Scrolling; acted: () => void } = $props();
  const relay = useRelay();
  const conversation = $derived(thread.conversation);
  const { session } = $derived(conversation);
  const lastId = $derived(thread.turns.at(-1)?.id);
  let from = $state(untrack(() => Math.max(0, thread.turns.length - PORTION)));

  function takeAlong(id: string): void {
    draftOf(relay, id).change({ conversation: conversation.id });
    sidePanel.show('assistant');
  }
</script>

{#if session && !chat.beside}
  <p class="hint clip about">
    About {session.name}.
    {#if relay.sessions.items.some(({ id }) => id === session.id)}<a href={href(sessionPath(session.id))} onclick={() => takeAlong(session.id)}>Open beside its terminal</a>
    {:else}<a href={href(reviewPath(session.id))}>Review it</a>{/if}
  </p>
{/if}
<div class="thread">
  <!-- svelte-ignore a11y_no_noninteractive_tabindex -->
  <div class="scroll" role="region" aria-label="Conversation" tabindex="0" {@attach scrolling.watch}>
    <div class="stack turns">
      {#if from > 0}<button onclick={() => (from = Math.max(0, from - PORTION))}>Show earlier questions</button>{/if}
      {#each thread.turns.slice(from) as turn (turn.id)}
        <TurnView {chat} {conversation} {turn} last={turn.id === lastId} {acted} retry={() => (chat.retry(turn), scrolling.follow(), acted())} />
      {/each}
    </div>
  </div>
  {#if !scrolling.following}
    {const waits = $derived(chat.answering?.parts.some(isWaiting))}
    <button class={['floating down', { primary: waits }]} onclick={() => (scrolling.follow(), acted())}><Icon name="down" size={14} />{waits ? 'A step is waiting' : 'Latest'}</button>
  {/if}
</div>

<style>
  .about { flex: none; padding: 6px 14px; border-bottom: 1px solid var(--border); background: var(--panel); }
  .thread { position: relative; display: flex; flex: 1; min-height: 0; }
  .scroll { position: relative; flex: 1; min-width: 0; overflow-y: auto; overscroll-behavior: contain; outline-offset: -2px; }
  .turns { gap: 18px; padding: 14px; }
  .turns > button { justify-self: center; }
  .down { position: absolute; bottom: 10px; left: 50%; transform: translateX(-50%); border-radius: 18px; }
</style>

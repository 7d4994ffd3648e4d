<script lang="ts">
  import { hasCode, type ErrorCode, type Session } from '@ptyline/protocol';
  import { href, reviewPath } from '../address.ts';
  import { useRelay } from '../state/relay.svelte.ts';
  import Spinner from '../ui/Spinner.svelte';
  import Waiting from '../ui/Waiting.svelte';
  import type { Attachment } from './attachment.svelte.ts';

  const ENDINGS: Partial<Record<ErrorCode, string>> = {
    session_ended: 'This session was stopped',
    not_found: 'This session is not available',
    forbidden: 'You no longer have access',
    conflict: 'This view moved to another tab',
    token_revoked: 'You no longer have access',
  };

  let { id, session, attachment }: { id: string; session: Session | undefined; attachment: Attachment } = $props();
  const relay = useRelay();
  const view = $derived(attachment.state);
</script>

{#snippet waiting(title: string, text: string)}
  <div class="floating warn" role="status">
    <Spinner />
    <p><strong>{title}</strong><span>{text}</span></p>
  </div>
{/snippet}

<div class={['condition', { alone: !attachment.drawn }]}>
  {#if view.status === 'closed'}
    <div class="floating" role="alert">
      <p><strong>{ENDINGS[view.error?.code ?? 'internal'] ?? 'The view closed'}</strong><span>{view.error?.message}</span></p>
      {#if view.error?.code !== 'session_ended' && view.error?.code !== 'token_revoked'}
        <button onclick={() => attachment.attach()}>{view.error?.code === 'conflict' ? 'Open here' : 'Try again'}</button>
      {/if}
      {#if !relay.guest}
        {#if hasCode(view.error, 'session_ended', 'not_found')}<a class="button" href={href(reviewPath(id))}>Review</a>{/if}
        <a class="button" href={href('/')}>All sessions</a>
      {/if}
    </div>
  {:else if relay.connection.status === 'offline'}
    {@render waiting('The relay is unreachable', 'Reconnecting… The session keeps running.')}
  {:else if view.status === 'interrupted' && view.error.code === 'host_offline'}
    {@render waiting(session?.host ? `Host ${session.host} is offline` : 'The host is offline', 'This view resumes when the host is back.')}
  {:else if view.status === 'interrupted' && relay.connection.status === 'online' && relay.connection.transport === 'http'}
    {@render waiting('WebSockets are blocked', view.error.message)}
  {:else if view.status === 'interrupted'}
    {@render waiting('Resuming…', view.error.message)}
  {:else if !attachment.drawn}
    <Waiting text="Attaching…" />
  {/if}
</div>

<style>
  .condition { position: absolute; inset: 14px; display: flex; align-items: start; justify-content: center; pointer-events: none; }
  .alone { align-items: center; }
  .floating { display: flex; flex-wrap: wrap; align-items: center; gap: 8px 10px; max-width: 620px; padding: 10px 14px; pointer-events: auto; }
  .warn { flex-wrap: nowrap; gap: 12px; border-color: var(--warn); color: var(--warn); }
  p { display: grid; flex: 1 1 auto; margin-right: 10px; overflow-wrap: anywhere; }
  span { color: var(--muted); font-size: 13px; }
</style>

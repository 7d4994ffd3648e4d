<script lang="ts">
  import type { Session } from '@ptyline/protocol';
  import Doing from '../glance/Doing.svelte';
  import { useRelay } from '../state/relay.svelte.ts';
  import Dot from '../ui/Dot.svelte';
  import { describePlace, describeState, type Tone } from '../wording.ts';
  import type { Attachment } from './attachment.svelte.ts';
  import RecordingMark from './RecordingMark.svelte';
  import Running from './Running.svelte';

  let { session, attachment }: { session: Session | undefined; attachment: Attachment | undefined } = $props();
  const relay = useRelay();
  const lent = $derived(session?.controller?.lentBy?.id === relay.me.id);
  const scale = $derived(attachment?.sizing.scale ?? 1);

  const link = $derived.by((): { text: string; tone: Tone } => {
    const view = attachment?.state;
    if (view?.status === 'closed') return { text: 'closed', tone: 'quiet' };
    if (relay.connection.status === 'offline') return { text: 'reconnecting', tone: 'warn' };
    if (view?.status === 'interrupted') return { text: view.error.code === 'host_offline' ? 'host offline' : 'resuming', tone: 'warn' };
    if (!session || view?.status === 'attaching') return { text: 'attaching', tone: 'quiet' };
    return session.alive ? { text: 'live', tone: 'good' } : describeState(session);
  });
</script>

<footer class="row">
  <span class="row state" role="status" aria-label="Connection"><Dot tone={link.tone} />{link.text}</span>
  {#if session?.alive && attachment?.state.status !== 'closed'}<RecordingMark recording={session.recording} />{/if}
  {#if attachment?.link}
    <span class="grow clip">{attachment.link}</span>
  {:else if attachment?.skipping.skipped}
    <span class="grow row warn">
      <span class="clip">Skipped output to keep up</span>
      <button onclick={() => attachment.refresh()}>Load it now</button>
    </span>
  {:else if session?.warning}
    <span class="grow clip warn" title={session.warning}>{session.warning}</span>
  {:else if session}
    <span class="grow row doing"><span class={['host clip', { 'wide-only': session.running }]} title={session.ssh?.target}>{describePlace(session)}</span>{#if session.ssh?.plain}<span class="clip" title="No commands, timeline or # questions: {session.ssh.plain}">plain terminal</span>{/if}{#if !relay.guest}<Doing {session} />{/if}<Running {session} /></span>
  {/if}
  {#if lent}<span class="lent">Typing takes it back</span>{/if}
  {#if session && attachment?.drawn}
    <span class={['size', { 'wide-only': lent || session.running }]}>{session.cols}×{session.rows}{scale < 1 ? ` at ${Math.round(scale * 100)}%` : ''}</span>
  {/if}
</footer>

<style>
  footer { flex: none; gap: 16px; height: 26px; padding: 0 12px; border-top: 1px solid var(--border); overflow: clip; color: var(--muted); font-size: 12px; white-space: nowrap; }
  .state, .size { flex: none; gap: 6px; }
  .doing { gap: 16px; overflow: clip; }
  .host { flex: none; max-width: 160px; }
  .lent { flex: none; color: var(--accent); font-weight: 600; }
  .warn { color: var(--warn); }
  button { height: 20px; padding: 0 6px; font-size: 12px; }
  @media (max-width: 760px) {
    .doing:has(:global(button)) .host { display: none; }
  }
</style>

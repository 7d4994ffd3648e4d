<script lang="ts">
  import type { Output, RecordingSummary } from '@ptyline/protocol';
  import { untrack } from 'svelte';
  import { useRelay } from '../state/relay.svelte.ts';
  import FormDialog from '../ui/FormDialog.svelte';
  import Stamp from '../ui/Stamp.svelte';
  import { counted, describeWorkspace } from '../wording.ts';
  import { commandAt, promptOf } from './items.ts';
  import type { Review } from './review.svelte.ts';
  import { readClock, writeClock } from './stretch.ts';

  let { what, summary, review, onclose }: { what: 'text' | 'stretch'; summary: RecordingSummary; review: Review; onclose: () => void } = $props();
  const relay = useRelay();
  const start = $derived(Date.parse(summary.startedAt));
  const form = $state(untrack(suggest));
  let erased = $state.raw<Output<'recording.eraseText'>>();

  /** The selected text, and the command that the player is in, with its typing. */
  function suggest(): { text: string; everywhere: boolean; from: string; to: string } {
    const { playback, timeline } = review;
    const command = commandAt(timeline.commands, playback?.cursor ?? -1);
    const now = playback?.time ?? start;
    const [from, to] = [command ? promptOf(command, timeline.items) : now, command?.endedAt ? Date.parse(command.endedAt) : now];
    const text = playback?.projector.terminal.getSelection().trim() ?? '';
    return { text: text.includes('\n') ? '' : text, everywhere: false, from: writeClock(Math.max(0, from - start)), to: writeClock(to - start) };
  }

  async function erase(): Promise<void> {
    const { id: recording, workspace } = summary;
    const at = (clock: string): string => new Date(start + readClock(clock)).toISOString();
    erased = await (what === 'text'
      ? relay.client.call('recording.eraseText', { workspace, recording: form.everywhere ? undefined : recording, text: form.text.trim() })
      : relay.client.call('recording.eraseStretch', { recording, from: at(form.from), to: at(form.to) }));
    await review.reload();
  }
</script>

<FormDialog title="Erase a {what} from {summary.name}?" verb="Erase" danger action={erase} {onclose}>
  {#if what === 'text'}
    <label>Text <input class="mono" bind:value={form.text} required minlength="4" autocomplete="off" autocapitalize="none" spellcheck="false" /></label>
    <label class="check"><input type="checkbox" bind:checked={form.everywhere} />In every session of {describeWorkspace(summary.workspace, relay.me.name)}, and its notes</label>
  {:else}
    <div class="row">
      <label class="grow">From <input bind:value={form.from} required autocomplete="off" /></label>
      <label class="grow">To <input bind:value={form.to} required autocomplete="off" /></label>
    </div>
    <p class="hint">As on the player's clock. A command is typed before it starts, so begin at its prompt.</p>
  {/if}
  <p>It goes from the recording, search, commands, the audit log and the host's spool. This is audited, and cannot be undone.</p>
  {#snippet result()}
    {#if erased}
      {const { recordings, commands, auditRows, notes, pendingHosts, redrawn } = $derived(erased)}
      {#if recordings + commands + auditRows > 0}
        <p role="status">Erased from {counted(recordings, 'recording')}, {counted(commands, 'command')} and {counted(auditRows, 'audit row')}.</p>
        <p class="hint">Exports and backups that were made before still have it.</p>
      {:else if !notes}
        <p role="status">Nothing that the relay stores had it.</p>
      {/if}
      {#if notes}<p>Erased from the workspace's notes.</p>{/if}
      {#if redrawn.length > 0}
        <div class="caution" role="alert">
          <p>It was also drawn in pieces, and the player still shows it there. Erase a stretch around each of these:</p>
          <ul>
            {#each redrawn as { session, sessionId, at }, index (index)}
              <li>{session}, {#if sessionId === summary.id}at {writeClock(Date.parse(at) - start)}{:else}<Stamp time={at} />{/if}</li>
            {/each}
          </ul>
        </div>
      {/if}
      {#if pendingHosts.length > 0}<p class="caution">Still to erase it from their spools, as soon as they are online: {pendingHosts.join(', ')}.</p>{/if}
    {/if}
  {/snippet}
</FormDialog>

<style>
  ul { max-height: 30vh; margin-top: 6px; overflow-y: auto; }
</style>

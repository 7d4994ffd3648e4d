<script lang="ts">
  import type { RecordingSummary } from '@ptyline/protocol';
  import SentDialog from '../../assistant/SentDialog.svelte';
  import { notesPath } from '../../notes/path.ts';
  import { canQuote } from '../../notes/quote.ts';
  import { Attempt } from '../../state/attempt.svelte.ts';
  import { notices } from '../../state/notices.svelte.ts';
  import { useRelay } from '../../state/relay.svelte.ts';
  import { router } from '../../state/router.svelte.ts';
  import CopyButton from '../../ui/CopyButton.svelte';
  import Icon from '../../ui/Icon.svelte';
  import Problem from '../../ui/Problem.svelte';
  import Spinner from '../../ui/Spinner.svelte';
  import type { Review } from '../review.svelte.ts';
  import type { Drafting } from './drafting.svelte.ts';
  import Statement from './Statement.svelte';

  let { drafting, review, summary, onclose }: { drafting: Drafting; review: Review; summary: RecordingSummary; onclose: () => void } = $props();
  const relay = useRelay();
  const { draft, status, message } = $derived(drafting);
  const writing = $derived(status === 'writing');
  const usable = $derived(!writing && draft?.statements.length ? draft : null);
  const noting = new Attempt();
  let inspecting = $state(false);

  async function addToNotes(text: string): Promise<void> {
    const { workspace } = summary;
    const id = relay.workspaces.items.find(({ name }) => name === workspace)?.id ?? workspace;
    drafting.noted = await noting.run(() => relay.client.call('notes.append', { workspace: id, text }));
    if (noting.error) notices.show({ text: noting.error, tone: 'error' });
    else notices.show({ text: 'Added to the notes.', action: { label: 'Open', run: () => router.go(notesPath(workspace)) } });
  }
</script>

<div class="row tools">
  <h2 class="grow clip">Draft summary</h2>
  {#if usable}<CopyButton text={usable.markdown} what="the summary" />{/if}
  <button class={{ plain: !writing }} disabled={!writing && !relay.online} onclick={() => (writing ? drafting.stop() : drafting.start())}>{writing ? 'Stop' : 'Draft again'}</button>
  <button class="plain square" aria-label="Back to the timeline" title="Back to the timeline (Esc)" onclick={onclose}><Icon name="close" /></button>
</div>
<section class="stack" aria-label="Draft summary" aria-busy={writing}>
  {#if draft}
    <p class="hint">Drafted by the model {draft.model}. It may be wrong, so check it against the recording.</p>
    {#if draft.statements.length > 0}<ul class="stack">{#each draft.statements as statement, index (index)}<Statement {statement} {summary} {review} />{/each}</ul>{/if}
  {/if}
  {#if status === 'failed' && message}<Problem text={message} retry={() => drafting.start()} />{/if}
  <p class={['row hint', { unseen: status === 'done' || status === 'failed' }]} role="status" aria-label="Drafting">
    {#if writing}<Spinner />{message ?? (draft ? 'Writing…' : 'Reading the recording…')}
    {:else if status === 'stopped'}Stopped before its end.
    {:else if status === 'done'}Finished.
    {:else if status === 'none'}Something was erased from the recording, so the draft was dropped.{/if}
  </p>
  {#if usable && usable.caveats.length > 0}<ul class="hint caveats" aria-label="Caveats">{#each usable.caveats as caveat (caveat)}<li>{caveat}</li>{/each}</ul>{/if}
  {#if draft}
    <div class="row">
      {#if usable && canQuote(relay, summary.workspace)}
        <button disabled={drafting.noted || noting.busy || !relay.online} onclick={() => addToNotes(usable.markdown)}><Icon name={drafting.noted ? 'check' : 'notes'} />{drafting.noted ? 'In the notes' : 'Add to the notes'}</button>
      {/if}
      <button class="plain" onclick={() => (inspecting = true)}>What was sent</button>
    </div>
  {/if}
</section>

{#if inspecting && draft}<SentDialog of={draft.sent} onclose={() => (inspecting = false)} />{/if}

<style>
  .tools { flex: none; gap: 4px; padding: 7px 4px 7px 12px; border-bottom: 1px solid var(--border); }
  section { position: relative; flex: 1; align-content: start; min-height: 0; padding: 12px; overflow-y: auto; }
  .caveats { padding-top: 10px; border-top: 1px solid var(--border); font-size: 12px; overflow-wrap: anywhere; }
</style>

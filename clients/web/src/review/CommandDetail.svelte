<script lang="ts">
  import { askAboutRecorded, canAsk } from '../assistant/asking.ts';
  import { canQuote, quote } from '../notes/quote.ts';
  import CommandText from '../recordings/CommandText.svelte';
  import { useRelay } from '../state/relay.svelte.ts';
  import Exact from '../ui/Exact.svelte';
  import Problem from '../ui/Problem.svelte';
  import EventRow from './EventRow.svelte';
  import { itemAt, type CommandItem } from './items.ts';
  import type { Opened } from './opened.svelte.ts';
  import type { Review } from './review.svelte.ts';

  let { command, opened, start, current, review }: { command: CommandItem; opened: Opened; start: number; current: boolean; review: Review } = $props();
  const relay = useRelay();
  const workspace = $derived(review.summary.value?.workspace ?? null);
  const { inner, output, attempt } = $derived(opened);
  const quotable = $derived(!command.withheld && canQuote(relay, workspace));
  const askable = $derived(!command.withheld && Boolean(command.exitCode) && canAsk(relay, workspace));
  const reached = $derived(inner.find((item) => item === review.chosen) ?? (current ? itemAt(inner, review.playback?.time ?? 0) : undefined));
</script>

<div class="detail stack" bind:offsetHeight={null, (height) => Object.assign(opened, { height })}>
  {#if !command.withheld}<p class="whole"><CommandText {command} lines /> <span class="muted">in <Exact text={command.cwd} /></span></p>{/if}
  {#if attempt.error}<Problem text={attempt.error} retry={() => opened.load()} />{/if}
  {#if inner.length > 0}
    {#if inner.some(({ kind }) => kind === 'step')}<p class="muted">Reported steps are the agent's own word. Nothing confirms them.</p>{/if}
    <ol class="box" aria-label="Inside this command">
      {#each inner as item, index (index)}
        {#if item.kind !== 'command'}<li><EventRow {item} {start} current={item === reached} go={() => review.goTo(item)} /></li>{/if}
      {/each}
      {#if opened.next !== null}<li class="more"><button disabled={attempt.busy} onclick={() => opened.extend()}>Load more</button></li>{/if}
    </ol>
  {/if}
  {#if output?.text.trim()}
    <!-- A failure's reason is at its end. -->
    <!-- svelte-ignore a11y_no_noninteractive_tabindex -->
    <pre class="box mono" role="region" aria-label="Output" tabindex="0" {@attach (box) => void (command.exitCode && (box.scrollTop = box.scrollHeight))}>{output.text}</pre>
    {#if output.truncated}<p class="muted">Its middle is cut here. The player and an export have all of it.</p>{/if}
  {:else if output}
    <p class="muted">{command.withheld ? 'No output was recorded.' : 'No output.'}</p>
  {:else if !attempt.error}
    <p class="muted" role="status">Loading…</p>
  {/if}
  {#if quotable || askable}
    <div class="row">
      {#if workspace && quotable}<button onclick={() => quote(relay, workspace, { recording: command.sessionId, cursor: command.cursor })}>Quote in notes</button>{/if}
      {#if askable}<button disabled={!output} onclick={() => askAboutRecorded(relay, workspace, command, output?.text ?? '')}>Ask about this</button>{/if}
    </div>
  {/if}
</div>

<style>
  .detail { gap: 8px; padding: 6px 12px 12px; border-bottom: 1px solid var(--border); font-size: 12px; }
  .whole { max-height: 120px; overflow-y: auto; }
  .box { max-height: 240px; margin: 0; padding: 0; overflow: auto; border: 1px solid var(--border); border-radius: var(--radius); background: var(--panel); list-style: none; }
  pre.box { padding: 8px 10px; font-size: 12px; white-space: pre-wrap; overflow-wrap: anywhere; }
  .more { padding: 6px; text-align: center; }
</style>

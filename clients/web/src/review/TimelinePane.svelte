<script lang="ts">
  import type { RecordingSummary } from '@ptyline/protocol';
  import { printable } from '@ptyline/terminal';
  import Empty from '../ui/Empty.svelte';
  import Icon from '../ui/Icon.svelte';
  import Problem from '../ui/Problem.svelte';
  import Spinner from '../ui/Spinner.svelte';
  import Waiting from '../ui/Waiting.svelte';
  import type { Review } from './review.svelte.ts';
  import TimelineList from './TimelineList.svelte';

  let { review, summary, find }: { review: Review; summary: RecordingSummary; find: () => void } = $props();
  const timeline = $derived(review.timeline);
  const narrowing = $derived(timeline.narrowing);
</script>

<div class="row tools">
  <select aria-label="Author" bind:value={narrowing.author}>
    <option value="">Everyone</option>
    {#each summary.actors as { id, name, kind } (`${kind} ${id}`)}<option value={id}>{printable(name)}</option>{/each}
  </select>
  <select aria-label="Show" bind:value={narrowing.only}>
    <option value="all">Everything</option><option value="commands">Commands</option><option value="failures">Failures</option>
  </select>
  <span class="grow"></span>
  {#if !timeline.complete && !timeline.error && timeline.shown.length > 0}<span role="status" aria-label="Loading the rest"><Spinner /></span>{/if}
  <button class="plain square" aria-label="Search this recording" title="Search this recording (/)" onclick={find}><Icon name="find" /></button>
</div>
{#if timeline.error}<Problem text={timeline.error} retry={() => timeline.load('all')} />{/if}
{#if timeline.shown.length > 0}
  {#key `${narrowing.author} ${narrowing.only}`}<TimelineList {review} start={Date.parse(summary.startedAt)} />{/key}
{:else if timeline.complete && timeline.items.length > 0}
  <Empty icon="list" title={narrowing.only === 'failures' ? 'No command failed' : 'Nothing matches'} />
{:else if timeline.complete}
  <Empty icon="list" title="Nothing on the timeline"><p>Commands come from a shell with ptyline's integration.</p></Empty>
{:else if !timeline.error}
  <Waiting text="Loading…" />
{/if}

<style>
  .tools { flex: none; gap: 8px; padding: 7px 4px 7px 12px; border-bottom: 1px solid var(--border); }
  select { max-width: 42%; }
</style>

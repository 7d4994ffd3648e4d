<script lang="ts">
  import type { Draft, RecordingSummary } from '@ptyline/protocol';
  import { describeClock } from '@ptyline/recording';
  import { printable } from '@ptyline/terminal';
  import { href, reviewPath } from '../../address.ts';
  import type { Review } from '../review.svelte.ts';

  let { statement, summary, review }: { statement: Draft['statements'][number]; summary: RecordingSummary; review: Review } = $props();

  function go(event: MouseEvent, cursor: number): void {
    const command = review.timeline.commands.find((each) => each.cursor === cursor);
    if (!command || event.ctrlKey || event.metaKey || event.shiftKey) return;
    event.preventDefault();
    void review.goTo(command);
  }
</script>

<li>
  <p>{#each statement.text.split(/`([^`]+)`/) as piece, index (index)}{#if index % 2 === 1}<code>{piece}</code>{:else}{piece}{/if}{/each}</p>
  <div class="commands">
    {#each statement.commands as { command, exitCode, cursor, at } (cursor)}
      {const since = $derived(Math.max(0, Date.parse(at) - Date.parse(summary.startedAt)))}
      {const current = $derived(review.current?.kind === 'command' && review.current.cursor === cursor)}
      <a class="button" href={href(reviewPath(summary.id, { t: Math.floor(since / 1000), cursor }))} aria-current={current || undefined} title={printable(command)} onclick={(event) => go(event, cursor)}>
        <time datetime={at}>{describeClock(since)}</time><code class="clip">{printable(command)}</code>{#if exitCode}<span class="failed">exit {exitCode}</span>{/if}
      </a>
    {:else}
      {#if summary.commands > 0}<span class="tag warn">not linked to a command</span>{/if}
    {/each}
  </div>
</li>

<style>
  p { overflow: clip; overflow-wrap: anywhere; }
  p code { padding: 1px 4px; border-radius: 4px; background: var(--hover); }
  .commands { display: flex; flex-wrap: wrap; gap: 4px; margin-top: 4px; }
  a { max-width: 100%; height: calc(var(--control) - 6px); padding: 0 7px; border-color: var(--border); font-size: 12px; font-weight: 400; }
  a code { font-size: 12px; }
  a[aria-current] { border-color: var(--accent); background: var(--accent-soft); }
  time { color: var(--muted); font-variant-numeric: tabular-nums; }
  .failed { color: var(--bad); }
</style>

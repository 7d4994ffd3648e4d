<script lang="ts">
  import { describeClock, describeCredit } from '@ptyline/recording';
  import { printable } from '@ptyline/terminal';
  import CommandText from '../recordings/CommandText.svelte';
  import ActorName from '../ui/ActorName.svelte';
  import Icon from '../ui/Icon.svelte';
  import { counted, describeLength, describeOutcome } from '../wording.ts';
  import { endOf, type CommandItem } from './items.ts';
  import type { Review } from './review.svelte.ts';

  /** `start` is the recording's. */
  let { command, start, current, review }: { command: CommandItem; start: number; current: boolean; review: Review } = $props();
  const open = $derived(review.opened.has(command.cursor));
</script>

<div class={['command', { current }]}>
  <time datetime={command.at} title={new Date(command.at).toLocaleString()}>{describeClock(Date.parse(command.at) - start)}</time>
  <button class="text" aria-current={current || undefined} onclick={() => review.goTo(command)}><span class="clip"><CommandText {command} most={200} /></span></button>
  <button class={['tag above', { bad: command.exitCode, asking: !command.endedAt }]} title="Show the screen as it ended" onclick={() => review.goTo(command, endOf(command))}>
    {describeOutcome(command)}
  </button>
  <button class="plain square above toggle" aria-label="Output and details" title="Output and details" aria-expanded={open} onclick={() => review.toggle(command)}>
    <Icon name={open ? 'up' : 'down'} />
  </button>
  <span class="row facts">
    <ActorName actor={command.actor} />
    {#if command.suggestedBy}<span class="clip credit" title={describeCredit(command)}>{printable(describeCredit(command))}</span>{/if}
    <span class="grow clip place"><bdi>{printable(command.cwd)}</bdi></span>
    {#if command.inside > 0}<span title="Stretches of typing and reported steps. Open it to see them.">{counted(command.inside, 'event')}</span>{/if}
    {#if command.endedAt}<span>{describeLength(command.startedAt, command.endedAt)}</span>{/if}
  </span>
</div>

<style>
  .command { position: relative; display: grid; grid-template-columns: var(--clock) minmax(0, 1fr) auto auto; align-content: center; align-items: center; gap: 1px 8px; height: 52px; padding-right: 4px; }
  .command:hover { background: var(--hover); }
  .command.current { background: var(--accent-soft); box-shadow: inset 2px 0 var(--accent); }
  time { color: var(--muted); font-size: 12px; font-variant-numeric: tabular-nums; text-align: right; }
  .text, .text:hover { justify-content: start; height: 20px; padding: 0; border: 0; background: none; font-size: 14px; font-weight: 400; outline: 0; }
  .text :global(code) { white-space: pre; }
  /* The whole row seeks. */
  .text::after { content: ''; position: absolute; inset: 0; }
  .text:focus-visible::after { outline: 2px solid var(--accent); outline-offset: -2px; }
  .above { position: relative; }
  .tag { height: 20px; border: 0; }
  .tag:hover { box-shadow: 0 0 0 1px currentColor; }
  .toggle { grid-area: 1 / 4 / 3; margin-left: -4px; }
  .facts { grid-area: 2 / 2 / 3 / 4; gap: 10px; color: var(--muted); font-size: 12px; white-space: nowrap; }
  .credit { flex: 0 1 auto; }
  .credit + .place { flex-basis: 0; }
  /* A long directory loses its beginning. */
  .place { direction: rtl; text-align: left; }
</style>

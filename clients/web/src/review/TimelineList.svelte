<script lang="ts">
  import { untrack } from 'svelte';
  import CommandDetail from './CommandDetail.svelte';
  import CommandRow from './CommandRow.svelte';
  import EventRow from './EventRow.svelte';
  import { isTall, lastReached } from './items.ts';
  import type { Review } from './review.svelte.ts';

  /** CSS pixels, as the rows' styles have them. Only the rows in sight, and a margin around them, are drawn. */
  const HEIGHT = { command: 52, tall: 44, other: 28, margin: 300 };

  let { review, start }: { review: Review; start: number } = $props();
  let box = $state<HTMLElement>();
  let scrolled = $state(0);
  let room = $state(0);

  const items = $derived(review.timeline.shown);
  /** Where each row starts, and then where the last one ends. */
  const tops = $derived.by(() => {
    const opened = new Map([...review.opened].map(([cursor, { height }]) => [cursor, height]));
    let top = 0;
    return [0, ...items.map((item) => (top += item.kind === 'command' ? HEIGHT.command + (opened.get(item.cursor) ?? 0) : isTall(item) ? HEIGHT.tall : HEIGHT.other))];
  });
  const first = $derived(Math.max(0, lastReached(tops, (top) => top <= scrolled - HEIGHT.margin)));
  const last = $derived(lastReached(tops, (top) => top <= scrolled + room + HEIGHT.margin));
  const current = $derived(review.current);
  const currentIndex = $derived(current ? items.indexOf(current) : -1);

  // It moves only as the player reaches another item, so that someone can read elsewhere meanwhile.
  $effect(() => {
    const top = untrack(() => tops)[currentIndex];
    if (!box || top === undefined || room === 0) return;
    if (top < box.scrollTop || top + HEIGHT.command > box.scrollTop + room) box.scrollTop = top - room / 3;
  });
</script>

<div class="box" bind:this={box} bind:clientHeight={room} onscroll={({ currentTarget }) => (scrolled = currentTarget.scrollTop)}>
  <ol aria-label="Timeline" style:height="{tops.at(-1)}px" style:padding-top="{tops[first]}px">
    {#each items.slice(first, last + 1) as item, index (first + index)}
      <li aria-posinset={first + index + 1} aria-setsize={items.length}>
        {#if item.kind === 'command'}
          {const opened = $derived(review.opened.get(item.cursor))}
          <CommandRow command={item} {start} current={item === current} {review} />
          {#if opened}{#key opened}<CommandDetail command={item} {opened} {start} current={item === current} {review} />{/key}{/if}
        {:else}
          <EventRow {item} {start} current={item === current} go={() => review.goTo(item)} />
        {/if}
      </li>
    {/each}
  </ol>
</div>

<style>
  .box { flex: 1; min-height: 0; overflow-y: auto; overflow-anchor: none; }
  ol { margin: 0; padding: 0; list-style: none; }
</style>

<script lang="ts">
  import { formatBytes, showPath, type FileEntry } from '@ptyline/protocol';
  import { flushSync, untrack } from 'svelte';
  import { device } from '../phone/device.svelte.ts';
  import Icon from '../ui/Icon.svelte';
  import Menu, { type MenuItem } from '../ui/Menu.svelte';
  import Stamp from '../ui/Stamp.svelte';
  import { isFolder } from './disk.ts';
  import type { Folder } from './folder.svelte.ts';

  /** In CSS pixels. Only the rows in sight, and a few around them, are drawn. */
  const ROW = device.touch ? 44 : 32;
  const AROUND = 8;

  /** An item's `keys` also run it from its row. */
  let { folder, itemsFor }: { folder: Folder; itemsFor: (entry: FileEntry) => MenuItem[] } = $props();
  let list = $state<HTMLElement>();
  let top = $state(0);
  let height = $state(0);

  const entries = $derived(folder.shown);
  const at = $derived(Math.max(0, entries.findIndex(({ name }) => name === folder.current)));
  // The current row is always drawn, or scrolling would take the keyboard from it.
  const rows = $derived.by(() => {
    const first = Math.max(0, Math.floor(top / ROW) - AROUND);
    const near = Array.from({ length: Math.ceil(height / ROW) + 2 * AROUND }, (_, offset) => first + offset);
    const indexes = near.includes(at) ? near : at < first ? [at, ...near] : [...near, at];
    return indexes.flatMap((index) => (entries[index] ? { index, entry: entries[index] } : []));
  });

  $effect(() => {
    void [folder.path, folder.filter, at];
    untrack(() => list?.scrollTo({ top: Math.min(at * ROW, Math.max(list.scrollTop, (at + 1) * ROW - list.clientHeight)) }));
  });

  /** False if there is no row. */
  export function focus(): boolean {
    const button = list?.querySelector<HTMLElement>('.current .entry');
    button?.focus();
    return Boolean(button);
  }

  function onkeydown(event: KeyboardEvent, entry: FileEntry, from: number): void {
    if (event.altKey || event.ctrlKey || event.metaKey) return;
    const page = Math.max(1, Math.floor(height / ROW) - 1);
    const next = { ArrowDown: from + 1, ArrowUp: from - 1, PageDown: from + page, PageUp: from - page, Home: 0, End: Infinity }[event.key];
    const item = itemsFor(entry).find(({ keys }) => keys === event.key);
    if (next !== undefined) {
      flushSync(() => (folder.current = entries[Math.max(0, Math.min(entries.length - 1, next))]?.name ?? ''));
      focus();
    } else if (event.key === 'ArrowRight') folder.enter(entry);
    else if (item) item.run();
    else return;
    event.preventDefault();
  }
</script>

<div class="list" bind:this={list} bind:clientHeight={height} onscroll={({ currentTarget }) => (top = currentTarget.scrollTop)}>
  <ul aria-label="Entries" style:height="{entries.length * ROW}px" style:--row="{ROW}px">
    {#each rows as { index, entry } (entry.name)}
      {const name = $derived(showPath(entry.name))}
      <li class={['row', { current: index === at, low: index * ROW - top > height / 2 }]} style:top="{index * ROW}px" aria-posinset={index + 1} aria-setsize={entries.length} onfocusin={() => (folder.current = entry.name)}>
        <button class="entry grow" tabindex={index === at ? 0 : -1} title={name} aria-label="{name}{isFolder(entry) ? '/' : ''}{entry.link ? ` → ${showPath(entry.link.target)}` : ''}" onclick={({ detail }) => detail < 2 && folder.enter(entry)} onkeydown={(event) => onkeydown(event, entry, index)}>
          <span class={['icon', { folder: isFolder(entry) }]}><Icon name={isFolder(entry) ? 'folder' : 'file'} /></span>
          <span class="grow clip"><bdi>{name}</bdi>{#if entry.link}<span class="muted">&nbsp;→ <bdi>{showPath(entry.link.target)}</bdi></span>{/if}</span>
        </button>
        <span class="fact">{entry.kind === 'file' ? formatBytes(entry.size) : ''}</span>
        <span class="fact time"><Stamp time={entry.modifiedAt} /></span>
        <Menu label="Actions for {name}" icon="more" groups={[itemsFor(entry)]} tabbable={index === at} />
      </li>
    {/each}
  </ul>
</div>

<style>
  .list { flex: 1; min-height: 0; overflow: hidden auto; container-type: inline-size; }
  ul { position: relative; }
  li { position: absolute; right: 0; left: 0; height: var(--row); padding-right: 6px; }
  li:hover, li:focus-within { background: var(--hover); }
  .entry { flex: 1; gap: 10px; height: 100%; padding: 0 0 0 14px; border: 0; background: none; font-weight: 400; text-align: left; outline: none; }
  .entry::after { content: ''; position: absolute; inset: 0; }
  .entry:focus-visible::after { outline: 2px solid var(--accent); outline-offset: -2px; }
  bdi { white-space: pre; }
  .icon { display: flex; color: var(--muted); }
  .folder { color: var(--accent); }
  .fact { flex: none; color: var(--muted); font-size: 12px; font-variant-numeric: tabular-nums; }
  .time { min-width: 11.5em; text-align: right; }
  .low :global([role='menu']) { top: auto; bottom: calc(100% + 4px); }
  @container (max-width: 440px) {
    .time { display: none; }
  }
</style>

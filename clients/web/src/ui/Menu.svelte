<script lang="ts" module>
  export { when, type MenuItem } from './menu-items.ts';
</script>

<script lang="ts">
  import Icon, { type IconName } from './Icon.svelte';
  import type { MenuItem } from './menu-items.ts';

  /** From the window's edge, in CSS pixels. */
  const MARGIN = 8;

  /** A line separates the groups. A `worded` one shows its label where there is room. In a long list, only the current row's is `tabbable`. */
  let { label, icon, groups, worded = false, tabbable = true }: { label: string; icon: IconName; groups: MenuItem[][]; worded?: boolean; tabbable?: boolean } = $props();
  let open = $state(false);
  let root = $state<HTMLElement>();
  let opener = $state<HTMLElement>();

  function close(): void {
    open = false;
    opener?.focus();
  }

  function onkeydown(event: KeyboardEvent & { currentTarget: HTMLElement }): void {
    const items = [...event.currentTarget.querySelectorAll('button')];
    const at = items.findIndex((item) => item === document.activeElement);
    const next = { ArrowDown: (at + 1) % items.length, ArrowUp: Math.max(at, 0) - 1, Home: 0, End: -1 }[event.key];
    if (next !== undefined) items.at(next)?.focus();
    else if (event.key === 'Escape' || event.key === 'Tab') close();
    else return;
    event.preventDefault();
  }

  /** Its button may be low on the page, or far left, as in a pane. */
  function show(menu: HTMLElement): void {
    const { bottom, left } = menu.getBoundingClientRect();
    menu.style.transform = `translate(${Math.max(0, MARGIN - left)}px, ${Math.min(0, innerHeight - MARGIN - bottom)}px)`;
    menu.querySelector('button')?.focus();
  }

  function choose(item: MenuItem): void {
    close();
    item.run();
  }
</script>

<svelte:window onpointerdowncapture={({ target }) => (open &&= root?.contains(target as Node) ?? false)} />

<div class="menu" bind:this={root}>
  <button class={{ 'plain square': !worded }} aria-label={label} title={label} tabindex={tabbable ? undefined : -1} aria-haspopup="menu" aria-expanded={open} bind:this={opener} onclick={() => (open = !open)}>
    <Icon name={icon} />{#if worded}<span class="wide-only">{label}</span>{/if}
  </button>
  {#if open}
    <div class="floating" role="menu" aria-label={label} tabindex="-1" {onkeydown} {@attach show}>
      {#each groups.filter((group) => group.length > 0) as group, index (index)}
        {#if index > 0}<hr />{/if}
        {#each group as item (item.label)}
          <button role="menuitem" class={{ danger: item.danger }} onclick={() => choose(item)}>
            {item.label}
            {#if item.keys}<kbd class="wide-only" aria-hidden="true">{item.keys}</kbd>{/if}
          </button>
        {/each}
      {/each}
    </div>
  {/if}
</div>

<style>
  .menu { position: relative; display: flex; }
  .floating { position: absolute; top: calc(100% + 4px); right: 0; z-index: 30; display: grid; min-width: 170px; max-height: calc(100dvh - var(--bar) - 12px); overflow-y: auto; padding: 4px; }
  [role='menuitem'] { justify-content: space-between; gap: 28px; border: 0; font-weight: 400; outline-offset: -2px; }
  .danger { color: var(--bad); }
  kbd { color: var(--muted); font: 12px var(--sans); }
  hr { margin: 4px -4px; border: 0; border-top: 1px solid var(--border); }
</style>

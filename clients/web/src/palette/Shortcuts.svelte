<script lang="ts">
  import { describeShortcut, SHORTCUTS, type Shortcut } from '../terminal/shortcuts.ts';
  import Dialog from '../ui/Dialog.svelte';

  const NAMES = Object.keys(SHORTCUTS) as Shortcut[];
  const GROUPS = {
    'Everywhere': NAMES.filter((name) => !('room' in SHORTCUTS[name])),
    "In a workspace's room": NAMES.filter((name) => 'room' in SHORTCUTS[name]),
  };

  let { onclose }: { onclose: () => void } = $props();
</script>

{#snippet content(close: () => void)}
  <div class="stack">
    <p class="hint">A terminal sends nothing for these, so the shell gets every key that it could read.</p>
    {#each Object.entries(GROUPS) as [heading, names] (heading)}
      <h3>{heading}</h3>
      <dl>
        {#each names as name (name)}<dt>{SHORTCUTS[name].does}</dt><dd><kbd>{describeShortcut(name)}</kbd></dd>{/each}
      </dl>
    {/each}
    <footer><button onclick={close}>Close</button></footer>
  </div>
{/snippet}

<Dialog title="Keyboard shortcuts" {onclose} children={content} />

<style>
  dl { display: grid; grid-template-columns: 1fr auto; gap: 5px 16px; margin: -6px 0 0; }
  dd { margin: 0; }
  kbd { color: var(--muted); font: 13px var(--sans); }
  footer { text-align: right; }
</style>

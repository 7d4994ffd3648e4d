<script lang="ts">
  import { describeShortcut } from '../terminal/shortcuts.ts';
  import Icon from '../ui/Icon.svelte';
  import { PANELS, sidePanel } from './panels.svelte.ts';
</script>

<!-- A narrow bar has no room for them. The menus have them too. -->
{#each PANELS as { id, label, icon, shortcut } (id)}
  <button class="plain square wide-only" aria-label={label} title={shortcut ? `${label} (${describeShortcut(shortcut)})` : label} aria-pressed={sidePanel.open?.id === id} onclick={() => sidePanel.toggle(id)}><Icon name={icon} /></button>
{/each}

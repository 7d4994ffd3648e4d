<script lang="ts">
  import type { Role } from '@ptyline/protocol';
  import { describeShortcut } from '../terminal/shortcuts.ts';
  import Icon from '../ui/Icon.svelte';
  import { panelsFor, sidePanel } from './panels.svelte.ts';

  let { role }: { role: Role } = $props();
</script>

<!-- A narrow bar has no room for them. The menus have them too. -->
{#each panelsFor(role) as { id, label, icon, shortcut } (id)}
  <button class="plain square wide-only" aria-label={label} title={shortcut ? `${label} (${describeShortcut(shortcut)})` : label} aria-pressed={sidePanel.open?.id === id} onclick={() => sidePanel.toggle(id)}><Icon name={icon} /></button>
{/each}

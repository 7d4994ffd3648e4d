<script lang="ts">
  import type { Tiling } from '@ptyline/protocol';
  import Divider from './Divider.svelte';
  import type { Room, Spot } from './room.svelte.ts';
  import Tile from './Tile.svelte';
  import { lay, WHOLE } from './tiling.ts';

  /** Only panes that show are attached, so one in another tab holds no view and paces nothing. */
  let { room, tab, pick }: { room: Room; tab: Tiling; pick: (spot: Spot) => void } = $props();
  const { panes, divides } = $derived(lay(tab));
  const shown = $derived(room.zoomed ? panes.filter(({ pane }) => pane.id === room.layout.active).map(({ pane }) => ({ pane, area: WHOLE })) : panes);
  let stage = $state<HTMLElement>();
  const tiles = $state<Record<string, { focus(): void } | null>>({});

  export function focusDivider(): void {
    stage?.querySelector<HTMLElement>('[role=separator]')?.focus();
  }
</script>

<div class="stage" bind:this={stage}>
  {#each room.zoomed ? [] : divides as divide (divide.path)}
    <Divider {divide} resize={(share) => room.resize(divide.path, share)} done={() => void room.save()} leave={() => tiles[room.layout.active ?? '']?.focus()} />
  {/each}
  {#each shown as { pane, area: { x, y, width, height } } (pane.id)}
    <div class="area" style:left="{100 * x}%" style:top="{100 * y}%" style:width="{100 * width}%" style:height="{100 * height}%">
      <Tile {room} {pane} {pick} bind:this={tiles[pane.id]} />
    </div>
  {/each}
</div>

<style>
  .stage { --pane-bar: calc(var(--control) + 8px); position: relative; flex: 1; min-height: 0; }
  .area { position: absolute; display: flex; }
</style>

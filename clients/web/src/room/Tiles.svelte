<script lang="ts">
  import type { Tiling } from '@ptyline/protocol';
  import { device } from '../phone/device.svelte.ts';
  import KeyBar from '../phone/KeyBar.svelte';
  import type { Attachment } from '../session/attachment.svelte.ts';
  import Divider from './Divider.svelte';
  import type { Room, Spot } from './room.svelte.ts';
  import Tile from './Tile.svelte';
  import { lay, WHOLE } from './tiling.ts';

  /** Only panes that show are attached, so one in another tab holds no view and paces nothing. */
  let { room, tab, pick }: { room: Room; tab: Tiling; pick: (spot: Spot) => void } = $props();
  const { panes, divides } = $derived(lay(tab));
  const shown = $derived(room.zoomed ? panes.filter(({ pane }) => pane.id === room.layout.active).map(({ pane }) => ({ pane, area: WHOLE })) : panes);
  let stage = $state<HTMLElement>();
  const tiles = $state<Record<string, { attached(): Attachment | undefined } | null>>({});
  const attachment = $derived(tiles[room.layout.active ?? '']?.attached());

  export function focusDivider(): void {
    stage?.querySelector<HTMLElement>('[role=separator]')?.focus();
  }
</script>

<div class="stage" bind:this={stage}>
  {#each room.zoomed ? [] : divides as divide (divide.path)}
    <Divider {divide} resize={(share) => room.resize(divide.path, share)} done={() => void room.save()} leave={() => attachment?.focus()} />
  {/each}
  {#each shown as { pane, area: { x, y, width, height } } (pane.id)}
    <div class="area" style:left="{100 * x}%" style:top="{100 * y}%" style:width="{100 * width}%" style:height="{100 * height}%">
      <Tile {room} {pane} {pick} bind:this={tiles[pane.id]} />
    </div>
  {/each}
</div>
{#if device.touch && room.sessions.some(({ can }) => can.control)}
  {#key room.layout.active}<KeyBar {attachment} />{/key}
{/if}

<style>
  .stage { --pane-bar: calc(var(--control) + 8px); position: relative; flex: 1; min-height: 0; }
  .area { position: absolute; display: flex; }
</style>

<script lang="ts">
  import type { Pane, Session } from '@ptyline/protocol';
  import { printable } from '@ptyline/terminal';
  import { href, reviewPath } from '../address.ts';
  import type { Attachment } from '../session/attachment.svelte.ts';
  import SessionPane from '../session/SessionPane.svelte';
  import { describeShortcut } from '../terminal/shortcuts.ts';
  import Empty from '../ui/Empty.svelte';
  import Icon from '../ui/Icon.svelte';
  import type { Room, Spot } from './room.svelte.ts';

  /** A narrower bar, in CSS pixels, leaves splitting to the room's menu. */
  const SPLITTABLE = 440;
  /** A narrower one has no room for whole sentences beside its buttons. */
  const WORDY = 660;

  let { room, pane, pick }: { room: Room; pane: Pane; pick: (spot: Spot) => void } = $props();
  const active = $derived(room.layout.active === pane.id);
  const present = $derived(room.sessions.some(({ id }) => id === pane.id));
  const enter = (): void => room.activate(pane.id);
  let width = $state(Infinity);
  let terminal = $state<{ attached(): Attachment | undefined }>();

  export function attached(): Attachment | undefined {
    return terminal?.attached();
  }
</script>

{#snippet heading(session: Session | undefined)}
  <div class="row grow heading">
    <h2 class="clip">{pane.name}</h2>
    <span class="hint clip grow wide-only">{printable(session?.title ?? '')}</span>
  </div>
  {#if room.zoomed}<button class="plain" title="Show all panes ({describeShortcut('zoom')})" onclick={() => (room.zoomed = false)}>Show all panes</button>{/if}
{/snippet}

{#snippet actions()}
  {#if !room.narrow && width >= SPLITTABLE}
    <button class="plain square" aria-label="Split right" title="Split right ({describeShortcut('splitRight')})" onclick={() => pick('right')}><Icon name="columns" /></button>
    <button class="plain square" aria-label="Split below" title="Split below ({describeShortcut('splitBelow')})" onclick={() => pick('below')}><Icon name="rows" /></button>
  {/if}
  {#if !room.narrow}
    <button class="plain square" aria-label="Close the pane" title="Close the pane ({describeShortcut('closePane')}). Its session keeps running." onclick={() => room.close(pane)}><Icon name="close" /></button>
  {/if}
{/snippet}

<section class={{ marked: active && room.panes.length > 1 }} aria-label={pane.name} aria-current={active} bind:clientWidth={width} onfocusin={enter} onpointerdowncapture={enter}>
  {#if present}
    <SessionPane id={pane.id} {heading} {actions} {active} watching keyBar={false} narrowBelow={WORDY} bind:this={terminal} />
  {:else}
    <div class="gone">
      <Empty icon="terminal" title="{pane.name} is gone">
        <p>It was stopped, or has left this workspace. A session that starts here under its name takes this pane.</p>
        <div class="row">
          <button onclick={() => pick('instead')} {@attach (button) => void (active && button.focus())}>Show another</button>
          <a class="button" href={href(reviewPath(pane.id))}>Review</a>
          <button onclick={() => room.close(pane)}>Close the pane</button>
        </div>
      </Empty>
    </div>
  {/if}
</section>

<style>
  section { display: flex; flex: 1; min-width: 0; }
  .marked { box-shadow: inset 0 2px var(--accent); }
  .marked h2 { color: var(--accent); }
  .heading { gap: 10px; min-width: 36px; padding-left: 4px; }
  h2 { font-size: 13px; }
  .gone { display: flex; flex: 1; min-width: 0; overflow: auto; }
  .gone .row { flex-wrap: wrap; justify-content: center; }
</style>

<script lang="ts">
  import { panesOf } from '@ptyline/protocol';
  import { useRelay } from '../state/relay.svelte.ts';
  import Dot from '../ui/Dot.svelte';
  import Icon from '../ui/Icon.svelte';
  import { describeState } from '../wording.ts';
  import Faces from './Faces.svelte';
  import type { Room, Spot } from './room.svelte.ts';

  let { room, pick }: { room: Room; pick: (spot: Spot) => void } = $props();
  const relay = useRelay();
  const reveal = (element: HTMLElement): void => element.scrollIntoView({ block: 'nearest', inline: 'nearest' });
</script>

<nav class="row grow" aria-label="Tabs">
  <div class="row strip">
    <div class={['row tab', { current: !room.tab }]} {@attach !room.tab && reveal}>
      <button class="plain" aria-current={!room.tab} onclick={() => room.activate(null)}>Overview</button>
    </div>
    {#each room.tabs as tab (panesOf(tab)[0]?.id)}
      {const panes = $derived(panesOf(tab))}
      {const name = $derived(panes.map((pane) => pane.name).join(', '))}
      {const current = $derived(tab === room.tab)}
      {const sessions = $derived(room.sessions.filter(({ id }) => panes.some((pane) => pane.id === id)))}
      {const states = $derived(sessions.map(describeState))}
      {const state = $derived(states.find(({ tone }) => tone !== 'good') ?? states[0] ?? { text: 'gone', tone: 'quiet' as const })}
      {const waiting = $derived(sessions.reduce((sum, session) => sum + relay.waitingIn(session), 0))}
      <div class={['row tab', { current }]} {@attach current && reveal}>
        <button class="plain" aria-current={current} title="{name}: {state.text}" onclick={() => current || room.activate(panes[0]?.id ?? null)}>
          <Dot tone={relay.online ? state.tone : 'quiet'} />
          <span class="clip">{name}</span>
          {#if waiting > 0}<span class="tag asking">{waiting} waiting</span>{/if}
          {#if !current}<Faces {sessions} />{/if}
        </button>
        <button class="plain close wide-only" aria-label="Close the tab {name}" title="Close the tab. Its sessions keep running." onclick={() => room.close(tab)}><Icon name="close" size={12} /></button>
      </div>
    {/each}
  </div>
  <button class="plain square" aria-label="New tab" title="New tab" onclick={() => pick('tab')}><Icon name="plus" /></button>
</nav>

<style>
  nav, .strip { gap: 2px; }
  .strip { overflow-x: auto; scrollbar-width: none; }
  .tab { flex: none; gap: 0; border-radius: var(--radius); }
  .tab:hover, .current { background: var(--hover); }
  .tab button { max-width: 260px; padding: 0 9px; outline-offset: -2px; }
  .current button.plain:first-child { color: var(--text); font-weight: 600; }
  .tab .close { width: 24px; margin-left: -6px; padding: 0; }
</style>

<script lang="ts">
  import type { Workspace } from '@ptyline/protocol';
  import type { Snippet } from 'svelte';
  import { shortcutOf } from '../terminal/shortcuts.ts';
  import Icon from '../ui/Icon.svelte';
  import Lazy from './Lazy.svelte';
  import { PANELS, panelsFor, sidePanel } from './panels.svelte.ts';

  /** Draws `children` with the open side panel of `workspace` beside them. `session` is the one that has the person's attention. */
  let { workspace, session, children }: { workspace: Workspace | undefined; session: string | undefined; children: Snippet } = $props();
  const panel = $derived(panelsFor(workspace?.role).find((each) => each === sidePanel.open));

  /** A panel's shortcut takes the keyboard there, and closes it from there. */
  function onkeydown(event: KeyboardEvent): void {
    const wanted = PANELS.find(({ shortcut }) => shortcut === shortcutOf(event));
    if (!wanted || !workspace || document.querySelector('dialog[open]')) return;
    event.preventDefault();
    sidePanel.show(wanted === panel && sidePanel.element?.contains(document.activeElement) ? null : wanted.id);
  }
</script>

<svelte:window {onkeydown} />

<div class="both">
  <div class="column grow" inert={panel && sidePanel.covering}>{@render children()}</div>
  {#if workspace && panel}
    <section class="column panel" aria-label={panel.label} tabindex="-1" bind:this={sidePanel.element}>
      <header class="row">
        <h2 class="grow clip">{panel.label}</h2>
        <button class="plain square" aria-label="Close {panel.label}" title="Close" onclick={() => sidePanel.show(null)}><Icon name="close" /></button>
      </header>
      {#key workspace.id}
        <Lazy load={panel.load} what="the panel">{#snippet children(Content)}<Content {workspace} {session} />{/snippet}</Lazy>
      {/key}
    </section>
  {/if}
</div>

<style>
  .both { position: relative; display: flex; flex: 1; min-height: 0; }
  .column { display: flex; flex-direction: column; min-width: 0; }
  .panel { flex: none; width: clamp(280px, 36%, 520px); border-left: 1px solid var(--border); background: var(--surface); outline: none; }
  header { flex: none; height: var(--bar); padding: 0 10px 0 14px; border-bottom: 1px solid var(--border); }
  @media (max-width: 760px) {
    .panel { position: absolute; inset: 0; z-index: 35; width: auto; border: 0; }
  }
</style>

<script lang="ts">
  import type { NotesSelection, Workspace } from '@ptyline/protocol';
  import { untrack } from 'svelte';
  import type * as Y from 'yjs';
  import { href } from '../address.ts';
  import { sidePanel } from '../frame/panels.svelte.ts';
  import { device } from '../phone/device.svelte.ts';
  import { useRelay } from '../state/relay.svelte.ts';
  import { router } from '../state/router.svelte.ts';
  import Dot from '../ui/Dot.svelte';
  import FormDialog from '../ui/FormDialog.svelte';
  import Icon from '../ui/Icon.svelte';
  import Problem from '../ui/Problem.svelte';
  import Waiting from '../ui/Waiting.svelte';
  import { colourOf } from './cursors.ts';
  import { Editor } from './editor.ts';
  import { notesPath } from './path.ts';
  import { QUOTED } from './quote.ts';
  import { describeSaving } from './saving.ts';
  import { notebookOf } from './shelf.ts';

  let { workspace }: { workspace: Workspace } = $props();
  const relay = useRelay();
  const id = untrack(() => workspace.id);
  const notebook = notebookOf(relay, id);
  const saving = $derived(describeSaving(notebook));
  const others = $derived(notebook.others.map((other) => ({ ...other, colour: colourOf(other.actor.name, workspace.members) })));
  const people = $derived([...new Map(others.map(({ actor, colour }) => [actor.id, { ...actor, colour }])).values()].filter((person) => person.id !== relay.me.id));
  const ownPage = $derived(router.place.path.startsWith('/notes/'));
  let editor = $state.raw<Editor>();
  let cursor = $state('null');
  let discarding = $state(false);

  const edit = (doc: Y.Doc) => (element: HTMLElement) => untrack(() => {
    const made = (editor = new Editor(element, doc, 'Notes', (selection) => (cursor = JSON.stringify(selection))));
    const showQuote = (event: Event): void => (event.preventDefault(), made.showEnd());
    made.goToEnd();
    // A panel that was left open must not take the keyboard from a terminal, and on a phone the keys would hide the text.
    if ((ownPage || document.activeElement === sidePanel.element) && !device.touch) made.focus();
    addEventListener(QUOTED, showQuote);
    return () => (removeEventListener(QUOTED, showQuote), made.dispose());
  });

  $effect(() => untrack(() => notebook.show()));
  $effect(() => editor?.allow(notebook.canEdit));
  $effect(() => editor?.showOthers(others));
  $effect(() => {
    const selection = JSON.parse(cursor) as NotesSelection | null;
    if (notebook.live) relay.client.call('notes.select', { workspace: id, selection }).catch(() => undefined);
  });
</script>

<div class="notes">
  {#if notebook.unsaved && (!notebook.canEdit || notebook.problem)}
    <div class="caution row" role="alert">
      <span class="grow">{notebook.canEdit ? notebook.problem : 'You are an observer now, so only you see your last edits. They will be saved if you become an operator again.'}</span>
      <button onclick={() => (discarding = true)}>Discard…</button>
    </div>
  {:else if notebook.problem}
    <Problem text={notebook.problem} retry={() => notebook.sync()} />
  {/if}
  {#if notebook.doc}
    <div class="notes-text" {@attach edit(notebook.doc)}></div>
    <footer class="row">
      <!-- Each key would otherwise be followed by "Saving" and "Saved" read aloud. -->
      <span class="row" role="status" aria-label="Saving" aria-live={notebook.live ? 'off' : 'polite'}><Dot tone={saving.tone} />{saving.text}</span>
      <ul class="grow clip" aria-label="Also here" title={people.map(({ name }) => name).join(', ')}>
        {#each people as person (person.id)}<li style:color={person.colour}>{person.name}</li>{/each}
      </ul>
      {#if notebook.canEdit}
        <button class="plain square" aria-label="Undo" title="Undo your last edit" onmousedown={(event) => event.preventDefault()} onclick={() => editor?.undo()}><Icon name="undo" /></button>
        <button class="plain square" aria-label="Redo" title="Redo" onmousedown={(event) => event.preventDefault()} onclick={() => editor?.redo()}><Icon name="redo" /></button>
      {/if}
      {#if !ownPage}<a class="alone" aria-label="Open the notes as a page" title="Open as a page" href={href(notesPath(workspace.name))}><Icon name="enlarge" /></a>{/if}
    </footer>
  {:else if !notebook.problem}
    <Waiting text={relay.online ? 'Loading the notes…' : 'The notes will load when the relay is back…'} />
  {/if}
</div>

{#if discarding}
  <FormDialog title="Discard your unsaved edits?" verb="Discard" danger action={() => Promise.resolve(notebook.discard())} onclose={() => (discarding = false)}>
    <p>The notes go back to what everyone else sees. Copy any text that you want to keep first.</p>
  </FormDialog>
{/if}

<style>
  .notes { display: flex; flex: 1; flex-direction: column; min-height: 0; }
  .caution { border-radius: 0; }
  .notes-text { flex: 1; min-height: 0; }
  footer { flex: none; gap: 2px; min-height: calc(var(--control) + 5px); padding: 2px 6px 2px 14px; border-top: 1px solid var(--border); color: var(--muted); font-size: 12px; }
  ul { padding: 0 8px; text-align: right; }
  li { display: inline; margin-left: 8px; font-weight: 600; }
  .alone { display: grid; flex: none; place-items: center; width: var(--control); height: var(--control); border-radius: var(--radius); }
  .alone:hover { background: var(--hover); color: var(--text); }
</style>

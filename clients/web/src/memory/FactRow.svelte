<script lang="ts">
  import { MEMORY, type Fact } from '@ptyline/protocol';
  import { tick } from 'svelte';
  import { notices } from '../state/notices.svelte.ts';
  import { useRelay } from '../state/relay.svelte.ts';
  import Byline from './Byline.svelte';
  import Editor from './Editor.svelte';
  import { Edit, type Edits } from './edits.svelte.ts';

  let { fact, workspace, edits, editable }: { fact: Fact; workspace: string; edits: Edits; editable: boolean } = $props();
  const relay = useRelay();
  const edit = $derived(edits.facts.get(fact.id));
  const seen = $derived({ workspace, fact: fact.id, version: fact.version });
  let button = $state<HTMLButtonElement>();

  function forget(): void {
    const [place, { text, status }] = [workspace, fact];
    const undo = { label: 'Undo', run: () => notices.report(relay.client.call('memory.remember', { workspace: place, text })) };
    const told = (): void => notices.show(status === 'kept' ? { text: 'The fact was forgotten.', action: undo } : { text: 'The proposal was discarded.' });
    notices.report(relay.client.call('memory.forget', seen).then(told));
  }

  function close(): void {
    edits.facts.delete(fact.id);
    void tick().then(() => button?.focus());
  }
</script>

<li>
  {#if edit}
    <Editor {edit} label="Fact" most={MEMORY.fact} rows={2} stored={fact} save={(text, version) => relay.client.call('memory.edit', { ...seen, text, version })} onclose={close} />
  {:else}
    <div class="fact">
      <div class="words">
        <p>{fact.text}</p>
        <div class="bylines">
          <Byline verb={fact.status === 'proposed' || fact.kept ? 'Proposed' : 'Added'} stamp={fact.added} /><Byline verb="Kept" stamp={fact.kept} /><Byline verb="Edited" stamp={fact.edited} />
        </div>
      </div>
      {#if editable}
        <div class="row">
          <button class="plain" disabled={!relay.online} bind:this={button} onclick={() => edits.facts.set(fact.id, new Edit(fact))}>Edit</button>
          <button class="plain danger" disabled={!relay.online} onclick={forget}>{fact.status === 'kept' ? 'Forget' : 'Discard'}</button>
          {#if fact.status === 'proposed'}<button disabled={!relay.online} onclick={() => notices.report(relay.client.call('memory.keep', seen))}>Keep</button>{/if}
        </div>
      {/if}
    </div>
  {/if}
</li>

<style>
  li { padding: 10px 8px 10px 16px; }
  li:not(:first-child) { border-top: 1px solid var(--border); }
  .fact { display: flex; flex-wrap: wrap; align-items: center; justify-content: end; gap: 4px 12px; }
  .words { flex: 1 1 300px; min-width: 0; }
  p { overflow: clip; white-space: pre-wrap; overflow-wrap: anywhere; }
  .bylines { display: flex; flex-wrap: wrap; column-gap: 14px; }
  .row { gap: 4px; }
</style>

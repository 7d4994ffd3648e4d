<script lang="ts">
  import { MEMORY, type Fact, type Workspace } from '@ptyline/protocol';
  import { tick, untrack } from 'svelte';
  import Page from '../frame/Page.svelte';
  import { Fetched } from '../state/fetched.svelte.ts';
  import { useRelay } from '../state/relay.svelte.ts';
  import Copyable from '../ui/Copyable.svelte';
  import { describeWorkspace } from '../wording.ts';
  import Byline from './Byline.svelte';
  import Editor from './Editor.svelte';
  import { Edit, editsOf } from './edits.svelte.ts';
  import FactRow from './FactRow.svelte';

  let { place }: { place: Workspace } = $props();
  const relay = useRelay();
  const workspace = untrack(() => place.id);
  const edits = editsOf(relay, workspace);
  const fetched = new Fetched(relay, () => relay.client.call('memory.get', { workspace }));
  const need = $derived({ loaded: fetched.value !== undefined, error: fetched.error?.message ?? null, refresh: () => fetched.refresh() });
  let button = $state<HTMLButtonElement>();

  $effect(() => relay.client.on('list.changed', ({ lists }) => lists.includes('memory') && void fetched.refresh()));

  const remember = (text: string): Promise<Fact> => relay.client.call('memory.remember', { workspace, text });

  async function add(text: string): Promise<void> {
    await remember(text);
    if (edits.fresh.text === text) edits.fresh.text = '';
  }

  function closeInstructions(): void {
    edits.instructions = null;
    void tick().then(() => button?.focus());
  }
</script>

<svelte:window onbeforeunload={(event) => edits.unsaved && event.preventDefault()} />

{#snippet list(facts: Fact[], editable: boolean)}
  <ul class="card">{#each facts as fact (fact.id)}<FactRow {fact} {workspace} {edits} {editable} />{/each}</ul>
{/snippet}

<Page title="Memory: {describeWorkspace(place.name, relay.me.name)}" needs={[need]}>
  {#if fetched.value}
    {const { instructions, facts, can } = $derived(fetched.value)}
    {const proposed = $derived(facts.filter(({ status }) => status === 'proposed'))}
    {const kept = $derived(facts.filter(({ status }) => status === 'kept'))}
    <p class="muted">The instructions and facts go to the model with every question in this workspace. Known kinds of secret are masked.</p>

    <section class="stack" aria-label="Instructions">
      <header class="row">
        <h2>Instructions</h2>
        <span class="grow"><Byline verb="Changed" stamp={instructions.edited} /></span>
        {#if can.instruct && !edits.instructions}
          <button disabled={!relay.online} bind:this={button} onclick={() => (edits.instructions = new Edit(instructions))}>{instructions.text ? 'Edit' : 'Write'}</button>
        {/if}
      </header>
      {#if edits.instructions}
        <Editor
          edit={edits.instructions} label="Instructions" most={MEMORY.instructions} rows={7} stored={instructions} mayBeEmpty onclose={closeInstructions}
          placeholder="We deploy with make, never by hand. Prefer commands that only read."
          save={(text, version) => relay.client.call('memory.instruct', { workspace, text, version })} />
      {:else if instructions.text}
        <p class="card text">{instructions.text}</p>
      {:else}
        <p class="hint">None yet. {can.instruct ? 'Say' : 'An admin of the workspace can say'} how the assistant should work here.</p>
      {/if}
    </section>

    {#if proposed.length > 0}
      <section class="stack" aria-label="Proposed">
        <header class="row"><h2>Proposed</h2><span class="tag asking">{proposed.length}</span></header>
        <p class="hint">No assistant uses these until {can.remember ? 'you keep' : 'an operator keeps'} them. An agent may have taken one from text in a terminal, so check that it is true.</p>
        {@render list(proposed, can.remember)}
      </section>
    {/if}

    <section class="stack" aria-label="Facts">
      <header class="row"><h2>Facts</h2>{#if kept.length > 0}<span class="hint">{kept.length} of {MEMORY.facts}</span>{/if}</header>
      {#if kept.length > 0}
        {@render list(kept, can.remember)}
      {:else if can.remember}
        <p class="hint">None yet. Add one below, or from a shell:</p>
        <Copyable what="command" text="ptyline memory add --workspace {place.private ? 'private' : place.name} TEXT" />
      {:else}
        <p class="hint">None yet. An operator can add one.</p>
      {/if}
      {#each edits.orphans(facts) as [id, edit] (id)}
        <p class="caution" role="alert">The fact that you were editing was deleted.</p>
        <Editor {edit} label="Deleted fact" most={MEMORY.fact} rows={2} verb="Add it again" save={remember} onclose={() => edits.facts.delete(id)} />
      {/each}
      {#if can.remember}<Editor edit={edits.fresh} label="New fact" most={MEMORY.fact} rows={2} verb="Remember" placeholder="A new fact, such as which server is production" save={add} />{/if}
    </section>
  {/if}
</Page>

<style>
  section { gap: 8px; max-width: 760px; }
  header { min-height: var(--control); }
  h2 { font-size: 15px; }
  .text { padding: 10px 16px; white-space: pre-wrap; overflow-wrap: anywhere; }
</style>

<script lang="ts">
  import Empty from '../ui/Empty.svelte';
  import { legible } from '../ui/markdown.ts';
  import Moment from '../ui/Moment.svelte';
  import Results from '../ui/Results.svelte';
  import type { Chat } from './chat.svelte.ts';

  let { chat, open }: { chat: Chat; open: (id: string) => void } = $props();
  const { items } = $derived(chat.list);
  const groups = $derived(Object.entries({ 'Yours': items.filter(({ mine }) => mine), 'Shared with you': items.filter(({ mine }) => !mine) }).filter(([, some]) => some.length > 0));
</script>

<div class="stack list">
  <Results paged={chat.list}>
    {#snippet empty()}
      <Empty icon="chat" title="No conversations yet"><p>What you ask here, or with <code>#</code> at a prompt, is kept in this list.</p></Empty>
    {/snippet}
    {#each groups as [heading, conversations] (heading)}
      <div>
        <h3 class="hint">{heading}</h3>
        <ul aria-label={heading}>
          {#each conversations as { id, title, origin, session, owner, mine, shared, answering, updatedAt } (id)}
            <li>
              <button aria-current={id === chat.draft.now.conversation} onclick={() => open(id)}>
                <span class="row">
                  <span class="grow clip">{legible(title)}</span>
                  {#if answering}<span class="tag asking">answering</span>{/if}
                  {#if shared && mine}<span class="tag">shared</span>{/if}
                </span>
                <span class="clip about">
                  {[...(mine ? [] : [owner.name]), ...(session ? [origin === 'terminal' ? `# questions in ${session.name}` : session.name] : []), ''].join(' · ')}<Moment time={updatedAt} />
                </span>
              </button>
            </li>
          {/each}
        </ul>
      </div>
    {/each}
  </Results>
</div>

<style>
  .list { flex: 1; align-content: start; padding: 10px 6px; overflow-y: auto; }
  h3 { padding: 0 8px 4px; font-size: 12px; font-weight: 500; }
  button { display: grid; grid-template-columns: minmax(0, 1fr); gap: 2px; width: 100%; height: auto; padding: 8px; border: 0; background: none; font-size: 14px; text-align: left; outline-offset: -2px; }
  button:hover, [aria-current='true'] { background: var(--hover); }
  .about { color: var(--muted); font-size: 12px; font-weight: 400; }
</style>

<script lang="ts">
  import { answerOf, type Conversation, type Turn } from '@ptyline/protocol';
  import { printable } from '@ptyline/terminal';
  import CopyButton from '../ui/CopyButton.svelte';
  import Icon from '../ui/Icon.svelte';
  import Markdown from '../ui/Markdown.svelte';
  import { legible, type Code } from '../ui/markdown.ts';
  import Spinner from '../ui/Spinner.svelte';
  import { counted } from '../wording.ts';
  import type { Chat } from './chat.svelte.ts';
  import CommandActions from './CommandActions.svelte';
  import SentDialog from './SentDialog.svelte';
  import StepView from './StepView.svelte';
  import { describeTokens, ENDINGS } from './wording.ts';

  let { chat, conversation, turn, last, retry, acted }: { chat: Chat; conversation: Conversation; turn: Turn; last: boolean; retry: () => void; acted: () => void } = $props();
  const answering = $derived(turn.status === 'answering');
  const ending = $derived(turn.status === 'answering' || turn.status === 'done' ? null : ENDINGS[turn.status]);
  const answer = $derived(answering ? '' : answerOf(turn));
  const facts = $derived([describeTokens([turn]), turn.model].filter(Boolean).join(' · '));
  /** A command goes only to a terminal that the person can see, and that it was meant for. */
  const target = $derived(chat.beside || !conversation.session ? chat.session : undefined);
  let showingSent = $state(false);
</script>

{#snippet actions(code: Code)}
  {#if target}<CommandActions {code} turn={turn.id} session={target} moving={answering} />{/if}
{/snippet}

<article class="stack" aria-busy={answering}>
  <div class="question">
    <h3><span class="unseen">{conversation.mine ? 'You' : conversation.owner.name} asked: </span>{legible(turn.question)}</h3>
    {#if turn.attachment}<p class="row hint"><Icon name="terminal" size={14} /><span class="clip">{printable(turn.attachment.label)} · {counted(turn.attachment.characters, 'character')}</span></p>{/if}
  </div>
  {#each turn.parts as part, index (index)}
    {#if part.type === 'text'}
      <Markdown text={part.text} growing={answering && index === turn.parts.length - 1} {actions} />
    {:else if part.type === 'step'}
      <StepView step={part} {conversation} beside={chat.session} {acted} />
    {:else}
      <p class="hint">{legible(part.text)}</p>
    {/if}
  {/each}
  {#if ending}
    <div class="row ending">
      <p class="grow hint"><span class="tag {ending.tone}">{ending.label}</span> {legible(turn.error?.message ?? ending.text)}</p>
      {#if conversation.mine && chat.status.ready && !chat.answering}<button onclick={retry}>Retry</button>{/if}
    </div>
  {/if}
  <footer class="row">
    {#if answering}<Spinner />{/if}
    <span class="grow clip" title={facts}>{answering ? 'Answering…' : facts}</span>
    {#if conversation.mine}<button class="plain" onclick={() => (showingSent = true)}>What was sent</button>{/if}
    {#if last && turn.status === 'done' && conversation.mine && chat.status.ready}
      <button class="plain square" aria-label="Ask again" title="Ask again" onclick={retry}><Icon name="redo" /></button>
    {/if}
    {#if answer}<CopyButton text={answer} what="the answer" />{/if}
  </footer>
</article>

{#if showingSent}<SentDialog of={turn.id} onclose={() => (showingSent = false)} />{/if}

<style>
  article { gap: 10px; }
  .question { display: grid; grid-template-columns: minmax(0, 1fr); gap: 4px; padding: 8px 11px; overflow: clip; border-radius: 8px; background: var(--hover); }
  h3 { font-weight: 500; white-space: pre-wrap; overflow-wrap: anywhere; }
  .question .row { gap: 6px; }
  .hint { overflow-wrap: anywhere; }
  footer { gap: 0; margin: -6px -6px 0 0; color: var(--muted); font-size: 12px; }
  footer > :global(span + span) { margin-left: 8px; }
  footer > button:not(.square) { padding: 0 6px; font-size: 12px; font-weight: 400; }
</style>

<script lang="ts">
  import { printable } from '@ptyline/terminal';
  import { onMount } from 'svelte';
  import { sidePanel } from '../frame/panels.svelte.ts';
  import { device } from '../phone/device.svelte.ts';
  import { keepFocus } from '../phone/pressing.ts';
  import { COMPOSING } from '../terminal/keys.svelte.ts';
  import Icon from '../ui/Icon.svelte';
  import type { Chat } from './chat.svelte.ts';
  import Choices from './Choices.svelte';

  let { chat, page, sent }: { chat: Chat; page: boolean; sent: () => void } = $props();
  const { question, topic } = $derived(chat.draft.now);
  const blank = $derived(question.trim() === '');
  let field = $state<HTMLTextAreaElement>();

  /** On a phone the keys would hide the text. */
  export function focus(): void {
    if (!device.touch) field?.focus();
  }

  // A panel that was left open must not take the keyboard from a terminal.
  onMount(() => void ((page || document.activeElement === sidePanel.element) && focus()));

  $effect(() => {
    void question;
    if (!field) return;
    field.style.height = '0';
    field.style.height = `${field.scrollHeight}px`;
  });

  async function send(): Promise<void> {
    if (!blank && (await chat.send())) sent();
  }

  /** Safari ends a composition before it tells of the Enter that ended it. */
  function onkeydown(event: KeyboardEvent): void {
    if (event.key !== 'Enter' || event.shiftKey || event.isComposing || event.keyCode === COMPOSING) return;
    event.preventDefault();
    void send();
  }
</script>

<div class="composer">
  {#if chat.attempt.error}<p class="problem" role="alert">{chat.attempt.error}</p>{/if}
  <div class="box">
    {#if topic}
      <div class="row topic" role="group" aria-label="Asking about" title={'text' in topic ? topic.text.slice(0, 1000) : undefined}>
        <Icon name="terminal" size={14} /><span class="grow clip">{printable(topic.label)}</span>
        <button class="plain square" aria-label="Leave it out" title="Leave it out" onclick={() => (chat.draft.change({ topic: null }), focus())}><Icon name="close" size={14} /></button>
      </div>
    {/if}
    <textarea
      rows="1" aria-label="Question" placeholder={topic ? 'Ask about it' : 'Ask a question'} enterkeyhint="send"
      bind:this={field} bind:value={() => question, (text) => chat.draft.change({ question: text })} {onkeydown}
    ></textarea>
    <div class="row tools">
      <Choices {chat} />
      <!-- One button, so that the focus stays on it as it changes. -->
      <button class={{ primary: !chat.answering }} aria-disabled={!chat.answering && (blank || chat.attempt.busy)} onmousedown={keepFocus} onclick={({ detail }) => detail < 2 && (chat.answering ? chat.stop(chat.answering) : send())}>
        {chat.answering ? 'Stop' : 'Send'}
      </button>
    </div>
  </div>
</div>

<style>
  .composer { display: grid; flex: none; grid-template-columns: minmax(0, 1fr); gap: 8px; padding: 0 10px 10px; }
  .box { display: grid; grid-template-columns: minmax(0, 1fr); border: 1px solid var(--border-strong); border-radius: 8px; }
  .box:has(textarea:focus-visible) { outline: 2px solid var(--accent); outline-offset: -1px; }
  .topic { gap: 6px; margin: 5px 5px 0; padding-left: 8px; border-radius: var(--radius); background: var(--panel); color: var(--muted); font-size: 13px; }
  textarea { max-height: min(200px, 25dvh); padding: 9px 11px 5px; border: 0; outline: none; background: none; line-height: 1.45; resize: none; }
  .tools { gap: 2px; padding: 0 5px 5px; }
  .tools > button { min-width: 58px; margin-left: auto; }
  [aria-disabled='true'] { opacity: 0.5; }
  :global(body:has(.composer) .notices.notices) { bottom: 150px; }
</style>

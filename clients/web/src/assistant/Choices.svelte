<script lang="ts">
  import type { Conversation } from '@ptyline/protocol';
  import { Polled } from '../glance/polled.svelte.ts';
  import { useRelay } from '../state/relay.svelte.ts';
  import FormDialog from '../ui/FormDialog.svelte';
  import type { Chat } from './chat.svelte.ts';

  /** No model has this name, which would be trimmed. */
  const OTHER = ' ';

  let { chat }: { chat: Chat } = $props();
  const relay = useRelay();
  const { mode, model } = $derived(chat.choices);
  const usual = $derived(chat.status.value?.model);
  // Not every provider lists its models, and then one can be named.
  const listed = new Polled(relay, () => (usual ? { fetch: () => relay.client.call('assistant.models', {}), everyMs: null } : null));
  const others = $derived([...new Set([...(listed.value ?? []).filter((name) => name !== usual), ...(model ? [model] : [])])]);
  let naming = $state<string | null>(null);

  /** The list goes on showing what is so, until the relay has changed that. */
  function pick(list: HTMLSelectElement, now: string, act: (value: string) => unknown): void {
    const { value } = list;
    list.value = now;
    act(value);
  }
</script>

{#if chat.conversation?.origin !== 'terminal' || mode === 'act'}
  <select class="mode" aria-label="How it works" value={mode} onchange={({ currentTarget }) => pick(currentTarget, mode, (value) => chat.choose({ mode: value as Conversation['mode'] }))}>
    <option value="answer">Answer only</option>
    <option value="act">Work step by step</option>
  </select>
{/if}
{#if usual}
  <select aria-label="Model" value={model ?? ''} onchange={({ currentTarget }) => pick(currentTarget, model ?? '', (value) => (value === OTHER ? (naming = '') : chat.choose({ model: value || null })))}>
    <option value="">{usual}</option>
    {#each others as name (name)}<option value={name}>{name}</option>{/each}
    <option value={OTHER}>Another model…</option>
  </select>
{/if}

{#if naming !== null}
  <FormDialog title="Use another model" verb="Use it" disabled={!naming.trim()} action={() => chat.choose({ model: naming?.trim() ?? null })} onclose={() => (naming = null)}>
    <label>Its name at the provider<input bind:value={naming} required maxlength="200" autocomplete="off" autocapitalize="none" spellcheck="false" /></label>
  </FormDialog>
{/if}

<style>
  select { height: var(--control); padding: 0 2px; border-color: transparent; color: var(--muted); text-overflow: ellipsis; cursor: pointer; field-sizing: content; }
  select:hover { background: var(--hover); color: var(--text); }
  .mode { flex: none; }
  @media (pointer: fine) {
    select { font-size: 13px; }
  }
</style>

<script lang="ts">
  import Dialog from '../ui/Dialog.svelte';
  import Icon from '../ui/Icon.svelte';
  import { matching, type Choice } from './choices.ts';

  /** Typing narrows down a longer list. */
  const MOST_SHOWN = 200;

  let { title, choices, placeholder = 'Type to search', onclose }: { title: string; choices: Choice[]; placeholder?: string; onclose: () => void } = $props();
  const list = $props.id();
  let query = $state('');
  let chosen = $state(0);
  const shown = $derived(matching(choices, query).slice(0, MOST_SHOWN));
  const at = $derived(Math.min(chosen, shown.length - 1));

  /** The dialog gives the focus back first, so that what is chosen can take it. */
  function choose(choice: Choice | undefined, close: () => void): void {
    if (!choice) return;
    close();
    onclose();
    choice.run();
  }

  function onkeydown(event: KeyboardEvent, close: () => void): void {
    const step = { ArrowDown: 1, ArrowUp: -1 }[event.key];
    if (event.isComposing) return;
    if (step) chosen = (at + step + shown.length) % shown.length || 0;
    else if (event.key === 'Enter') choose(shown[at], close);
    else return;
    event.preventDefault();
  }
</script>

{#snippet content(close: () => void)}
  <div class="row">
    <input
      class="grow" role="combobox" aria-label={title} aria-expanded={shown.length > 0} aria-controls={list} aria-activedescendant={at < 0 ? undefined : `${list}-${at}`}
      {placeholder} autocomplete="off" autocapitalize="none" spellcheck="false"
      bind:value={query} oninput={() => (chosen = 0)} onkeydown={(event) => onkeydown(event, close)}
    />
    <button class="plain square" aria-label="Close" onclick={close}><Icon name="close" /></button>
  </div>
  <div id={list} role="listbox" aria-label="Choices" hidden={shown.length === 0}>
    {#each shown as choice, index (index)}
      <button
        id="{list}-{index}" role="option" aria-selected={index === at} tabindex="-1"
        onclick={() => choose(choice, close)} onpointermove={() => (chosen = index)}
        {@attach index === at && ((option) => option.scrollIntoView({ block: 'nearest' }))}
      >
        <Icon name={choice.icon ?? 'right'} />
        <span class="clip label">{choice.label}</span>
        <span class="hint clip grow">{choice.detail}</span>
        {#if choice.keys}<kbd class="wide-only" aria-hidden="true">{choice.keys}</kbd>{/if}
      </button>
    {/each}
  </div>
  {#if shown.length === 0}<p class="hint" role="status">{query ? 'Nothing matches.' : 'There is nothing to choose from.'}</p>{/if}
{/snippet}

<Dialog {title} {onclose} children={content} />

<style>
  [role='listbox'] { max-height: min(360px, 46dvh); margin: 10px -8px -8px; overflow-y: auto; }
  [role='option'] { justify-content: start; gap: 9px; width: 100%; padding: 0 8px; border: 0; background: none; color: var(--muted); font-weight: 400; text-align: left; transition: none; }
  [aria-selected='true'] { background: var(--hover); }
  .label { color: var(--text); }
  kbd { font: 12px var(--sans); }
  p { margin-top: 14px; }
</style>

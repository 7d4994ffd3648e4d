<script lang="ts">
  import type { Attachment } from '../session/attachment.svelte.ts';
  import Icon, { type IconName } from '../ui/Icon.svelte';
  import ComposeBox from './ComposeBox.svelte';
  import { keepFocus, pressing } from './pressing.ts';
  import { viewport } from './viewport.svelte.ts';

  const MODIFIERS = [['ctrl', 'Ctrl'], ['alt', 'Alt']] as const;
  const ARROWS: [string, IconName][] = [['Left', 'right'], ['Down', 'down'], ['Up', 'up'], ['Right', 'right']];
  /** Those that a phone's keyboard keeps on its second and third pages, the most used in a shell first. */
  const CHARACTERS = [...'-/|~:_*$&><\\\'"`=;!#^%{}[]()+?@'];
  const NAMED = ['Enter', 'Ctrl-D', 'Ctrl-Z', 'Ctrl-R', 'Shift-Tab', 'Home', 'End', 'PgUp', 'PgDn', 'Del', ...Array.from({ length: 12 }, (_, index) => `F${index + 1}`)];

  /** It is there before the attachment is, so that the terminal is measured once. */
  let { attachment }: { attachment: Attachment | undefined } = $props();
  const handheld = $derived(attachment?.handheld);
  let compose = $state<{ insert(text: string): boolean; focus(): void }>();

  const press = (name: string) => () => handheld?.keys.press(name);
  const type = (character: string) => (): void => {
    if (handheld?.keys.armed || !compose?.insert(character)) handheld?.keys.press(character);
  };

  function toggleCompose(): void {
    if (!handheld) return;
    if (handheld.draft.open && viewport.keyboard) handheld.keyboard?.show();
    else if (handheld.draft.open) attachment?.focus();
    handheld.draft.open = !handheld.draft.open;
  }

  function toggleKeyboard(): void {
    if (viewport.keyboard) handheld?.keyboard?.hide();
    else if (compose) compose.focus();
    else handheld?.keyboard?.show();
  }
</script>

{#snippet key(name: string)}
  <button aria-label={name} {@attach pressing(press(name))}>{name.replace('Ctrl-', '^').replace('Shift-', '⇧')}</button>
{/snippet}

<div class="key-bar">
  {#if handheld?.draft.open}<ComposeBox draft={handheld.draft} bind:this={compose} />{/if}
  <div class="keys" role="group" aria-label="Keys">
    <div class="line main">
      {@render key('Esc')}
      {@render key('Tab')}
      {#each MODIFIERS as [modifier, label] (modifier)}
        {const latch = $derived(handheld?.keys.held[modifier] ?? 'off')}
        <button class={latch} aria-pressed={latch !== 'off'} aria-label={latch === 'locked' ? `${label}, locked` : label} {@attach pressing(() => handheld?.keys.latch(modifier))}>{label}</button>
      {/each}
      {#each ARROWS as [name, icon] (name)}
        <button class={['arrow', name]} aria-label={name} {@attach pressing(press(name), true)}><Icon name={icon} size={18} /></button>
      {/each}
      <button aria-label={viewport.keyboard ? 'Hide the keyboard' : 'Show the keyboard'} onmousedown={keepFocus} onclick={toggleKeyboard}><Icon name="keyboard" size={18} /></button>
    </div>
    <div class="line more">
      {@render key('Ctrl-C')}
      <div class="line characters">
        {#each CHARACTERS as character (character)}<button class="mono" {@attach pressing(type(character))}>{character}</button>{/each}
        {#each NAMED as name (name)}{@render key(name)}{/each}
      </div>
      <button onmousedown={keepFocus} onclick={() => attachment?.paste(compose?.insert)}>Paste</button>
      <button aria-label="Compose" aria-pressed={handheld?.draft.open ?? false} onmousedown={keepFocus} onclick={toggleCompose}><Icon name="compose" size={18} /></button>
    </div>
  </div>
</div>

<style>
  .key-bar { flex: none; border-top: 1px solid var(--border); background: var(--panel); container-type: inline-size; }
  .keys { display: grid; grid-template-columns: minmax(0, 1fr); gap: 3px; padding: 3px; -webkit-user-select: none; user-select: none; -webkit-touch-callout: none; }
  .line { display: flex; gap: 3px; min-width: 0; }
  .characters { flex: 1; overflow-x: auto; overscroll-behavior: contain; scrollbar-width: none; mask: linear-gradient(to left, transparent, #000 20px); padding-right: 16px; }
  button, button:hover { height: 38px; min-width: 40px; padding: 0 7px; border-color: var(--border); background: var(--raised); outline-offset: -2px; transition: none; -webkit-tap-highlight-color: transparent; }
  .main button { flex: 1 1 0; min-width: 0; padding: 0; touch-action: none; }
  .mono { font-size: 16px; }
  .Left :global(svg) { rotate: 180deg; }
  button:active { background: var(--border-strong); }
  button[aria-pressed='true'] { border-color: var(--accent); background: var(--accent-soft); color: var(--accent); }
  button.locked { background: var(--accent); color: var(--on-accent); text-decoration: underline; }

  @container (min-width: 640px) {
    .keys { grid-template-columns: 400px minmax(0, 1fr); }
  }
</style>

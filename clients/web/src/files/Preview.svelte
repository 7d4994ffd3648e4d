<script lang="ts">
  import { formatBytes, showPath, toPtylineError } from '@ptyline/protocol';
  import { getAbortSignal } from 'svelte';
  import Icon from '../ui/Icon.svelte';
  import Menu, { type MenuItem } from '../ui/Menu.svelte';
  import Problem from '../ui/Problem.svelte';
  import Waiting from '../ui/Waiting.svelte';
  import type { Folder } from './folder.svelte.ts';
  import { previewOf } from './preview.ts';

  let { folder, name, items, ondownload }: { folder: Folder; name: string; items: MenuItem[]; ondownload: () => void } = $props();
  let tries = $state(0);
  let broken = $state(false);
  const loading = $derived((void tries, previewOf(folder.client, folder.place, folder.pathOf(name), getAbortSignal())));
</script>

<section aria-label="Preview of {showPath(name)}">
  <header class="row">
    <button class="plain square" aria-label="Back to the folder" title="Back (Esc)" onclick={() => (folder.previewed = null)}><Icon name="left" /></button>
    <h3 class="grow clip" title={showPath(name)}>{showPath(name)}</h3>
    <button onclick={ondownload}><Icon name="download" />Download</button>
    <Menu label="Actions for this file" icon="more" groups={[items]} />
  </header>
  <!-- svelte-ignore a11y_no_noninteractive_tabindex (It scrolls by the keyboard.) -->
  <div class="content" role="group" aria-label="Content" tabindex="0" {@attach (element) => element.focus()}>
    {#await loading}
      <Waiting text="Reading…" />
    {:then { size, text, image, note }}
      <p class="hint">{formatBytes(size)}{note || broken ? ` · ${note ?? 'This browser cannot draw the image.'}` : ''}</p>
      {#if text}<pre class="mono">{text}</pre>{/if}
      {#if image && !broken}<img src={image} alt={showPath(name)} onerror={() => (broken = true)} />{/if}
    {:catch error}
      <Problem text={toPtylineError(error).message} retry={() => tries++} />
    {/await}
  </div>
</section>

<style>
  section { position: absolute; inset: 0; display: flex; flex-direction: column; background: var(--surface); }
  header { flex: none; gap: 4px; padding: 6px; border-bottom: 1px solid var(--border); }
  .content { flex: 1; padding: 10px 14px; overflow: auto; outline-offset: -2px; }
  p { margin-bottom: 8px; }
  pre { margin: 0; font-size: 12px; line-height: 1.5; white-space: pre-wrap; overflow-wrap: anywhere; tab-size: 4; }
  img { max-width: 100%; background: repeating-conic-gradient(var(--hover) 0 25%, var(--surface) 0 50%) 0 0 / 16px 16px; }
</style>

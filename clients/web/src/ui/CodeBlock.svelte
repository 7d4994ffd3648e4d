<script lang="ts">
  import type { Snippet } from 'svelte';
  import CopyButton from './CopyButton.svelte';
  import Exact from './Exact.svelte';
  import type { Code } from './markdown.ts';

  let { code, actions }: { code: Code; actions?: Snippet<[Code]> | undefined } = $props();
  const indented = (line: string): string => line.replace(/^\t+/, (tabs) => '    '.repeat(tabs.length));
</script>

<div class="block">
  <div class="row top">
    <div class="grow lines">{#each code.text.split('\n') as line, index (index)}<div><Exact text={indented(line)} /></div>{/each}</div>
    <CopyButton text={code.text} what="the code" />
  </div>
  {@render actions?.(code)}
</div>

<style>
  .block { border: 1px solid var(--border); border-radius: var(--radius); background: var(--panel); color: var(--text); }
  .top { align-items: start; gap: 2px; padding: 3px 3px 3px 11px; }
  .lines { align-self: center; padding: 4px 0; }
  .lines > div { min-height: 1lh; }
</style>

<script lang="ts">
  import { reveal } from './reveal.ts';

  /** With `lines`, a line break is marked and also breaks the line. */
  let { text, lines = false }: { text: string; lines?: boolean } = $props();
</script>

<code>{#each reveal(text, lines) as { shown, hidden }, index (index)}{#if hidden}<mark title="Hidden characters">{shown}</mark>{:else}{shown}{/if}{/each}</code>

<style>
  /* Every space takes room, and right-to-left letters keep the order in which the shell reads them. */
  code { direction: ltr; unicode-bidi: isolate-override; white-space: break-spaces; overflow-wrap: anywhere; }
  mark { border-radius: 3px; outline: 1px solid var(--warn); outline-offset: -1px; background: var(--warn-soft); color: var(--warn); }
</style>

<script lang="ts">
  import type { Hit } from '@ptyline/protocol';
  import { printable } from '@ptyline/terminal';
  import { splitAt } from './hits.ts';

  let { hit, text }: { hit: Hit; text: string } = $props();
</script>

<code>{#if hit.kind === 'command'}<span class="muted">$&nbsp;</span>{/if}{#each splitAt(hit.line, text) as piece, index (index)}{#if index % 2}<mark>{printable(piece)}</mark>{:else}{printable(piece)}{/if}{/each}</code>

<style>
  code { white-space: pre-wrap; overflow-wrap: anywhere; }
  mark { border-radius: 3px; background: var(--accent-soft); color: var(--accent); font-weight: 700; }
</style>

<script lang="ts">
  import { formatBytes, showPath, type FileEntry } from '@ptyline/protocol';
  import Dialog from '../ui/Dialog.svelte';
  import Stamp from '../ui/Stamp.svelte';
  import { counted } from '../wording.ts';
  import type { Answer } from './clashes.ts';

  let { old, where, replaceable, others, onanswer }: { old: FileEntry; where: string; replaceable: boolean; others: number; onanswer: (answer: Answer | null) => void } = $props();
  const folder = $derived(old.kind === 'directory');
  let all = $state(false);
  let choice: Answer['choice'] | undefined;
</script>

<Dialog title="{showPath(old.name)} already exists" onclose={() => onanswer(choice ? { choice, all } : null)}>
  {#snippet children(close)}
    <div class="stack">
      <p>
        {showPath(where)} has {folder ? 'a folder' : old.link ? 'a link' : `a file of ${formatBytes(old.size)}`} by that name, changed <Stamp time={old.modifiedAt} />.
        {#if folder && replaceable}Merging replaces the files in it that have the same names as yours.{/if}
      </p>
      {#if others > 0}<label class="check"><input type="checkbox" bind:checked={all} />Do the same for {counted(others, 'other name')}</label>{/if}
      <footer class="row">
        <button onclick={() => ((choice = 'skip'), close())}>Skip</button>
        <button onclick={() => ((choice = 'both'), close())}>Keep both</button>
        {#if replaceable}<button class="primary danger" onclick={() => ((choice = 'replace'), close())}>{folder ? 'Merge' : 'Replace'}</button>{/if}
      </footer>
    </div>
  {/snippet}
</Dialog>

<style>
  p { overflow-wrap: anywhere; }
  footer { justify-content: end; margin-top: 4px; }
</style>

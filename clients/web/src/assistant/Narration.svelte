<script lang="ts">
  import type { Turn } from '@ptyline/protocol';
  import { Narrator } from './narrator.ts';

  /** By then it has been queued for speech, and would only be a second copy of the answer. */
  const KEPT_MS = 5000;

  /** Reads out the `last` turn if it is seen being answered, and no history. */
  let { last }: { last: Turn | undefined } = $props();
  const narrator = new Narrator();
  let heard = $state<string>();

  $effect(() => {
    if (last?.status === 'answering') return void (heard = last.id);
    const timer = setTimeout(() => (heard = undefined), KEPT_MS);
    return () => clearTimeout(timer);
  });
</script>

<div class="unseen" role="log" aria-label="The answer as it comes">
  {#if last && last.id === heard}
    {#each narrator.narrate(last) as line, index (index)}{#key line}<p>{line}</p>{/key}{/each}
  {/if}
</div>

<script lang="ts">
  import Dot from '../ui/Dot.svelte';
  import Spinner from '../ui/Spinner.svelte';
  import type { Trial } from './trial.svelte.ts';

  let { trial }: { trial: Trial } = $props();
  const problem = $derived(trial.attempt.error ?? trial.result?.problem);
</script>

{#if problem}
  <p class="problem" role="alert">{problem}</p>
{:else if trial.result}
  {const { model, milliseconds, tools } = $derived(trial.result)}
  <p class="row" role="status">
    <Dot tone={tools ? 'good' : 'warn'} />
    <span class="grow">{model} answered in {milliseconds.toLocaleString()} ms.{tools ? '' : ' It does not support tools, so it can only answer.'}</span>
  </p>
{:else if trial.attempt.busy}
  <p class="row hint" role="status"><Spinner />Asking the model…</p>
{/if}

<style>
  span { overflow-wrap: anywhere; }
</style>

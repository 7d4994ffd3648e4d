<script lang="ts">
  import type { Activity } from '@ptyline/protocol';
  import { printable } from '@ptyline/terminal';

  /** `program` is false where the whole command shows beside it. */
  let { activity, program = true }: { activity: Activity; program?: boolean } = $props();
  const directory = $derived(printable(activity.directory));
</script>

<span class="row place" role="group" aria-label="Directory and program">
  <span class="clip directory" title={directory}><code dir="ltr">{directory}</code></span>
  {#if program && activity.program}<code class="clip program">{printable(activity.program)}</code>{/if}
</span>

<style>
  .place { align-items: baseline; gap: 10px; color: var(--muted); }
  /* A path that is too long loses its start. */
  .directory { direction: rtl; }
  .program { flex: none; max-width: 120px; color: var(--text); }
</style>

<script lang="ts">
  import { formatBytes, type RecordingSettings } from '@ptyline/protocol';

  let { settings }: { settings: RecordingSettings } = $props();
  const { usedBytes, quotaBytes, warning } = $derived(settings);
  const words = $derived(`${formatBytes(usedBytes)} of ${formatBytes(quotaBytes)}`);
</script>

<span class="row hint">
  <span class="meter" role="meter" aria-label="Storage used" aria-valuenow={Math.min(usedBytes, quotaBytes)} aria-valuemax={quotaBytes} aria-valuetext={words}>
    <span class={{ warning }} style:width="{Math.min(100, (100 * usedBytes) / quotaBytes)}%"></span>
  </span>
  {words}
</span>

<style>
  .meter { flex: none; width: 64px; height: 6px; overflow: hidden; border-radius: 3px; background: var(--border); }
  .meter span { display: block; min-width: 2px; height: 100%; background: var(--accent); }
  .meter .warning { background: var(--warn); }
</style>

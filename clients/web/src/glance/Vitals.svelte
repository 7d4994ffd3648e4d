<script lang="ts">
  import { describeLoad, describeUse, shareUsed } from '@ptyline/client';
  import type { Vitals } from '@ptyline/protocol';

  /** From this share on, a figure stands out. */
  const HIGH = 0.9;

  let { vitals }: { vitals: Vitals } = $props();
  const figures = $derived([
    { label: 'Load', text: describeLoad(vitals), share: (vitals.load[0] ?? 0) / Math.max(1, vitals.cpus) },
    { label: 'Memory', text: describeUse(vitals.memory), share: shareUsed(vitals.memory) },
    ...(vitals.disk ? [{ label: 'Disk', text: describeUse(vitals.disk), share: shareUsed(vitals.disk) }] : []),
  ]);
</script>

<dl>
  {#each figures as { label, text, share } (label)}
    <div class={{ high: share >= HIGH }} style:--share="{Math.round(100 * Math.min(1, share))}%"><dt>{label}</dt> <dd>{text}</dd></div>
  {/each}
</dl>

<style>
  dl { display: flex; flex-wrap: wrap; gap: 6px 16px; margin: 0; font-size: 12px; }
  div { --ink: var(--accent); padding-bottom: 4px; background: linear-gradient(to right, var(--ink) var(--share), var(--border) 0) bottom / 100% 2px no-repeat; white-space: nowrap; }
  dt { display: inline; color: var(--muted); }
  dd { display: inline; margin: 0; font-variant-numeric: tabular-nums; }
  .high { --ink: var(--warn); color: var(--warn); font-weight: 600; }
</style>

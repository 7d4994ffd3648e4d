<script lang="ts">
  import type { Tone } from '../wording.ts';

  let { tone, label }: { tone: Tone; label?: string } = $props();
</script>

<span class={tone} role={label ? 'img' : undefined} aria-label={label} title={label}></span>

<style>
  span { flex: none; width: 7px; height: 7px; border-radius: 50%; }
  .good { background: var(--accent); }
  .warn { background: var(--warn); }
  .bad { background: var(--bad); }
  .quiet { border: 1px solid var(--muted); }
</style>

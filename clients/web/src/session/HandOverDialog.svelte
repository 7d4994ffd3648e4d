<script lang="ts">
  import FormDialog from '../ui/FormDialog.svelte';
  import type { Control } from './control.svelte.ts';
  import { PERIODS } from './periods.ts';

  let { control, onclose }: { control: Control; onclose: () => void } = $props();
  let to = $state<string>();
  let forMs = $state(0);
</script>

<FormDialog title="Hand over control" verb="Hand over" action={async () => to && control.grant(to, forMs || undefined)} {onclose}>
  <label>
    To
    <select bind:value={to} required>
      {#each control.operators as name (name)}<option>{name}</option>{/each}
    </select>
  </label>
  <label>
    For
    <select bind:value={forMs}>
      <option value={0}>As long as they like</option>
      {#each PERIODS as { label, ms } (ms)}<option value={ms}>{label}</option>{/each}
    </select>
  </label>
</FormDialog>

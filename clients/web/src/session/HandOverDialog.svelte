<script lang="ts">
  import FormDialog from '../ui/FormDialog.svelte';
  import type { Control } from './control.svelte.ts';
  import { PERIODS } from './periods.ts';

  let { control, onclose }: { control: Control; onclose: () => void } = $props();
  let to = $state<string>();
  let forMs = $state(0);
  const agent = $derived(control.agents.find(({ id }) => id === to));
</script>

<FormDialog title="Hand over control" verb={agent ? 'Lend' : 'Hand over'} action={async () => to && control.grant(to, forMs || undefined)} {onclose}>
  <label>
    To
    <select bind:value={to} required>
      {#each control.operators as name (name)}<option>{name}</option>{/each}
      {#each control.agents as { id, name, owner } (id)}<option value={id}>{name} ({owner}'s agent)</option>{/each}
    </select>
  </label>
  <label>
    For
    <select bind:value={forMs}>
      <option value={0}>{agent ? 'As long as it keeps working' : 'As long as they like'}</option>
      {#each PERIODS as { label, ms } (ms)}<option value={ms}>{label}</option>{/each}
    </select>
  </label>
  {#if agent}
    <p class="hint">{agent.name} can then type anything without asking. {control.holding ? 'Your next keystroke takes the terminal back.' : 'You can take over at any time.'}</p>
  {/if}
</FormDialog>

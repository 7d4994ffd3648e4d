<script lang="ts" module>
  import type { Destination } from '@ptyline/protocol';

  export type Wished = Pick<Destination, 'kinds' | 'terminalText' | 'longCommandMs'>;
</script>

<script lang="ts">
  import { NOTIFICATION_KINDS } from '@ptyline/protocol';
  import { describeSpan } from '../wording.ts';
  import { KINDS, THRESHOLDS } from './kinds.ts';

  let { wishes = $bindable() }: { wishes: Wished } = $props();
  const thresholds = [...new Set([...THRESHOLDS, wishes.longCommandMs])].sort((a, b) => a - b);
</script>

<fieldset>
  <legend>Send when</legend>
  {#each NOTIFICATION_KINDS as kind (kind)}
    <label class="check"><input type="checkbox" value={kind} bind:group={wishes.kinds} />{KINDS[kind]}</label>
  {/each}
</fieldset>
<label>
  A command is long after
  <select bind:value={wishes.longCommandMs} disabled={!wishes.kinds.includes('command')}>
    {#each thresholds as ms (ms)}<option value={ms}>{describeSpan(ms)}</option>{/each}
  </select>
</label>
<div>
  <label class="check"><input type="checkbox" bind:checked={wishes.terminalText} />Include the command's text</label>
  <p class="hint">It is masked as in recordings, and shows to whoever sees the notification.</p>
</div>

<style>
  fieldset { margin: 0; padding: 0; border: 0; }
  legend { padding: 0 0 3px; font-size: 13px; font-weight: 500; }
  .check { min-height: calc(var(--control) - 4px); }
</style>

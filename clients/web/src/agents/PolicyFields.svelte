<script lang="ts">
  import type { Policy, Workspace } from '@ptyline/protocol';
  import { useRelay } from '../state/relay.svelte.ts';
  import { describeWorkspace } from '../wording.ts';
  import { POLICIES } from './policies.ts';

  let { places, workspace = $bindable(), policy = $bindable() }: { places: Workspace[]; workspace: string; policy: Policy } = $props();
  const relay = useRelay();
</script>

<label>
  Workspace
  <select bind:value={workspace} required>
    {#each places as { id, name } (id)}<option value={id}>{describeWorkspace(name, relay.me.name)}</option>{/each}
  </select>
</label>
<label>
  Policy
  <select bind:value={policy}>
    {#each POLICIES as option (option.policy)}<option value={option.policy}>{option.label}</option>{/each}
  </select>
</label>
<p class="hint">An agent never has more rights there than you do, and you can take over from it at any time.</p>

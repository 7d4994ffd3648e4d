<script lang="ts">
  import type { Output, Policy } from '@ptyline/protocol';
  import { useRelay } from '../state/relay.svelte.ts';
  import FormDialog from '../ui/FormDialog.svelte';
  import NameField from '../ui/NameField.svelte';
  import AgentToken from './AgentToken.svelte';
  import PolicyFields from './PolicyFields.svelte';

  let { onclose }: { onclose: () => void } = $props();
  const relay = useRelay();
  let name = $state('');
  let workspace = $state(relay.places[0]?.id ?? '');
  let policy = $state<Policy>('ask');
  let issued = $state.raw<Output<'agent.create'>>();
</script>

<FormDialog title="New agent" verb="Create" action={async () => (issued = await relay.client.call('agent.create', { name, workspace, policy }))} {onclose}>
  <NameField bind:value={name} placeholder="claude" />
  <PolicyFields places={relay.places} bind:workspace bind:policy />

  {#snippet result()}
    {#if issued}<AgentToken {issued} />{/if}
  {/snippet}
</FormDialog>

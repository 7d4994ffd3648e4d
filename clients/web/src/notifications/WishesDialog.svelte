<script lang="ts">
  import type { Destination } from '@ptyline/protocol';
  import { untrack } from 'svelte';
  import { useRelay } from '../state/relay.svelte.ts';
  import FormDialog from '../ui/FormDialog.svelte';
  import Wishes, { type Wished } from './Wishes.svelte';

  let { destination, onclose }: { destination: Destination; onclose: () => void } = $props();
  const relay = useRelay();
  const { id, label, kinds, terminalText, longCommandMs } = untrack(() => destination);
  let wishes = $state<Wished>({ kinds, terminalText, longCommandMs });
</script>

<FormDialog title="What {label} is told" verb="Save" action={() => relay.client.call('notification.configure', { ...wishes, id })} {onclose}>
  <Wishes bind:wishes />
</FormDialog>

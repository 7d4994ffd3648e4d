<script lang="ts">
  import type { Output } from '@ptyline/protocol';
  import { useRelay } from '../state/relay.svelte.ts';
  import Copyable from '../ui/Copyable.svelte';
  import FormDialog from '../ui/FormDialog.svelte';
  import { counted } from '../wording.ts';

  let { onclose }: { onclose: () => void } = $props();
  const relay = useRelay();
  let verdict = $state.raw<Output<'audit.verify'>>();
</script>

<FormDialog title="Verify the audit log" verb="Verify" action={async () => (verdict = await relay.client.call('audit.verify', {}))} {onclose}>
  <p>This looks for audit rows and parts of recordings that were changed, removed or reordered. It reads all of them, which can take a while.</p>
  {#snippet result()}
    {#if verdict?.ok}
      <p role="status"><strong>Intact:</strong> {counted(verdict.rows, 'row')}.</p>
      <p class="hint">Keep this head somewhere else. Checking against it later shows whether the log's end was cut off.</p>
      <Copyable what="head" text={verdict.head} />
    {:else if verdict}
      <p class="problem" role="alert">The chain breaks at row {verdict.firstBadRow}.</p>
    {/if}
  {/snippet}
</FormDialog>

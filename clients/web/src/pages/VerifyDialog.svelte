<script lang="ts">
  import type { Output } from '@ptyline/protocol';
  import { printable } from '@ptyline/terminal';
  import { useRelay } from '../state/relay.svelte.ts';
  import Copyable from '../ui/Copyable.svelte';
  import FormDialog from '../ui/FormDialog.svelte';
  import { counted } from '../wording.ts';

  let { onclose }: { onclose: () => void } = $props();
  const relay = useRelay();
  let verdict = $state.raw<Output<'audit.verify'>>();
  let earlier = $state('');
  const heads = $derived(earlier.trim() ? [earlier.trim()] : []);
</script>

<FormDialog title="Verify the audit log" verb="Verify" action={async () => (verdict = await relay.client.call('audit.verify', { heads }))} {onclose}>
  <p>This looks for audit rows and parts of recordings that were changed, removed or reordered. It reads all of them, which can take a while.</p>
  <label>An earlier head, if you kept one <input class="mono" bind:value={earlier} autocomplete="off" autocapitalize="none" spellcheck="false" /></label>
  {#snippet result()}
    {#if verdict?.ok}
      <p role="status"><strong>Intact:</strong> {counted(verdict.rows, 'row')} and {counted(verdict.recordings, 'recording')}.{heads.length > 0 ? ' The earlier head is still in the log.' : ''}</p>
      <p class="hint">Keep this head somewhere else. Checking against it later shows whether the log's end was cut off.</p>
      <Copyable what="head" text={verdict.head} />
    {:else if verdict}
      <p class="problem" role="alert"><strong>Not intact:</strong> {counted(verdict.findings.length + verdict.moreFindings, 'finding')}.</p>
      <ul aria-label="Findings">
        {#each verdict.findings as { message }, index (index)}<li>{printable(message)}</li>{/each}
        {#if verdict.moreFindings > 0}<li>And {verdict.moreFindings.toLocaleString()} more.</li>{/if}
      </ul>
    {/if}
  {/snippet}
</FormDialog>

<style>
  ul { display: grid; gap: 6px; max-height: 40vh; margin: 0; padding-left: 18px; overflow-y: auto; list-style: disc; font-size: 13px; overflow-wrap: anywhere; }
</style>

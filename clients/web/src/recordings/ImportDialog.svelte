<script lang="ts">
  import type { Output } from '@ptyline/protocol';
  import { href, reviewPath, withQuery } from '../address.ts';
  import { upload } from '../files.ts';
  import { filterOn } from '../filters/filters.ts';
  import { useRelay } from '../state/relay.svelte.ts';
  import FormDialog from '../ui/FormDialog.svelte';
  import NameField from '../ui/NameField.svelte';
  import WorkspaceSelect from '../ui/WorkspaceSelect.svelte';
  import { describeLength, describeWorkspace } from '../wording.ts';

  let { onclose }: { onclose: () => void } = $props();
  const relay = useRelay();
  const places = relay.places.filter(({ role }) => role !== 'observer');
  let workspace = $state((places.find(({ name }) => name === filterOn('workspace')) ?? places[0])?.id ?? '');
  let files = $state<FileList>();
  const file = $derived(files?.[0]);
  let name = $derived(file?.name.replace(/\.[^.]*$/, '').replace(/[^\p{L}\p{M}\p{N}_.-]+/gu, '-').replace(/^[.-]+|-+$/g, '') ?? '');
  let imported = $state.raw<Output<'recording.import'>>();

  async function send(): Promise<void> {
    if (file) imported = await upload(withQuery('/api/v1/recordings/file', { name: name.trim(), workspace }), file);
  }
</script>

<FormDialog title="Import a recording" verb="Import" disabled={!file} action={send} {onclose}>
  <label>File <input type="file" bind:files required /></label>
  <p class="hint">An asciicast of version 1, 2 or 3, as asciinema writes it.</p>
  <NameField bind:value={name} />
  <WorkspaceSelect bind:value={workspace} {places} />
  {#snippet result()}
    {#if imported}
      <p>
        <a class="name" href={href(reviewPath(imported.id))}>{imported.name}</a>, {describeLength(imported.startedAt, imported.endedAt)} long,
        is now in {describeWorkspace(imported.workspace, relay.me.name)}.
      </p>
      {#each imported.warnings as warning, index (index)}<p class="caution" role="status">{warning}</p>{/each}
    {/if}
  {/snippet}
</FormDialog>

<style>
  input { height: auto; padding: 6px; }
</style>

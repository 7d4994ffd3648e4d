<script lang="ts" module>
  import type { FileEntry } from '@ptyline/protocol';

  export type Change = { kind: 'mkdir' } | { kind: 'rename' | 'delete'; entry: FileEntry };
</script>

<script lang="ts">
  import { FILES, joinPath, showPath } from '@ptyline/protocol';
  import { untrack } from 'svelte';
  import FormDialog from '../ui/FormDialog.svelte';
  import NameField from '../ui/NameField.svelte';
  import { rename } from './disk.ts';
  import type { Folder } from './folder.svelte.ts';
  import { readName } from './names.ts';

  let { folder, change, onclose }: { folder: Folder; change: Change; onclose: () => void } = $props();
  // The folder may follow the shell elsewhere while this is open.
  const { client, place, path: directory, entries, shown } = untrack(() => folder);
  const entry = untrack(() => ('entry' in change ? change.entry : null));
  const path = joinPath(directory, entry?.name ?? '');
  let typed = $state(entry ? showPath(entry.name) : '');

  async function give(): Promise<void> {
    const name = readName(typed);
    if (entry) await rename(client, place, path, name, entries);
    else await client.call('file.mkdir', { ...place.ref, path: joinPath(directory, name) });
    await folder.refresh(name);
  }

  async function remove(): Promise<void> {
    const at = shown.findIndex(({ name }) => name === entry?.name);
    await client.call('file.remove', { ...place.ref, path, recursive: entry?.kind === 'directory' });
    await folder.refresh((shown[at + 1] ?? shown[at - 1])?.name);
  }

  const selectStem = ({ currentTarget: field }: { currentTarget: HTMLInputElement }): void =>
    field.setSelectionRange(0, field.value.lastIndexOf('.') > 0 ? field.value.lastIndexOf('.') : field.value.length);
</script>

{#if entry && change.kind === 'delete'}
  <FormDialog title="Delete {showPath(entry.name)}?" verb="Delete" danger action={remove} {onclose}>
    <p>This deletes {entry.link ? 'the link ' : ''}<code>{showPath(path)}</code>{entry.kind === 'directory' ? ' and everything in it' : ''} from {place.name}. It cannot be undone.</p>
  </FormDialog>
{:else}
  <FormDialog title={entry ? `Rename ${showPath(entry.name)}` : 'New folder'} verb={entry ? 'Rename' : 'Create'} action={give} {onclose}>
    <NameField bind:value={typed} maxlength={FILES.path} onfocus={selectStem} />
  </FormDialog>
{/if}

<style>
  p { overflow-wrap: anywhere; }
</style>

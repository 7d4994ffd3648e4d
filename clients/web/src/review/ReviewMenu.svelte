<script lang="ts">
  import type { Input, RecordingSummary } from '@ptyline/protocol';
  import { download } from '../files.ts';
  import { notesPath } from '../notes/path.ts';
  import { canQuote, quote } from '../notes/quote.ts';
  import { notices } from '../state/notices.svelte.ts';
  import { useRelay } from '../state/relay.svelte.ts';
  import { router } from '../state/router.svelte.ts';
  import FormDialog from '../ui/FormDialog.svelte';
  import Menu, { when, type MenuItem } from '../ui/Menu.svelte';
  import WorkspaceSelect from '../ui/WorkspaceSelect.svelte';
  import EraseDialog from './EraseDialog.svelte';
  import type { Review } from './review.svelte.ts';

  const FILES: Record<string, Omit<Input<'recording.export'>, 'recording'>> = {
    'asciicast v2': { format: 'cast', version: 2 },
    'asciicast v3': { format: 'cast', version: 3 },
    'Plain text': { format: 'text' },
    'Raw output': { format: 'raw' },
    'Markdown timeline': { format: 'markdown' },
    'HTML player': { format: 'html' },
  };

  let { summary, review }: { summary: RecordingSummary; review: Review } = $props();
  const relay = useRelay();
  const { id: recording, name, can, state: standing } = $derived(summary);
  const destinations = $derived(relay.places.filter((place) => place.name !== summary.workspace && place.role !== 'observer'));
  let dialog = $state<'move' | 'delete' | 'text' | 'stretch' | null>(null);
  let workspace = $state('');

  async function save(file: (typeof FILES)[string]): Promise<void> {
    const { path, filename, warnings } = await relay.client.call('recording.export', { recording, ...file });
    download(path, filename);
    for (const text of warnings) notices.show({ text, tone: 'error' });
  }

  const files = Object.entries(FILES).map(([label, file]) => ({ label, run: () => notices.report(save(file)) }));
  const groups = $derived<MenuItem[][]>([
    [{ label: 'Notes', run: () => router.go(notesPath(summary.workspace)) }, ...when(canQuote(relay, summary.workspace), { label: 'Quote selection in notes', run: quoteSelection })],
    [{ label: 'Audit log of this session', run: () => router.go(`/audit?session=${recording}`) }],
    when(can.manage && standing === 'ended', { label: 'Move to workspace…', run: () => ([dialog, workspace] = ['move', destinations[0]?.id ?? '']) }),
    when(
      can.erase,
      { label: 'Erase a text…', danger: true, run: () => (dialog = 'text') },
      { label: 'Erase a stretch…', danger: true, run: () => (dialog = 'stretch') },
      ...when(standing !== 'live', { label: 'Delete…', danger: true, run: () => (dialog = 'delete') }),
    ),
  ]);
  const onclose = (): void => void (dialog = null);

  function quoteSelection(): void {
    const { playback } = review;
    quote(relay, summary.workspace, { recording, text: playback?.projector.terminal.getSelection() ?? '', cursor: playback?.cursor });
  }

  async function move(): Promise<void> {
    await relay.client.call('recording.move', { recording, workspace });
    await review.summary.refresh();
  }

  async function remove(): Promise<void> {
    await relay.client.call('recording.delete', { recording });
    router.replace('/recordings');
  }
</script>

<Menu label="Export" icon="download" worded groups={[files]} />
<Menu label="Recording menu" icon="more" {groups} />

{#if dialog === 'move'}
  <FormDialog title="Move {name}" verb="Move" disabled={!workspace} action={move} {onclose}>
    {#if destinations.length > 0}
      <WorkspaceSelect bind:value={workspace} places={destinations} />
      <p class="hint">Its members will be able to play and search this recording, and its retention will apply.</p>
    {:else}
      <p>You are an operator of no other workspace.</p>
    {/if}
  </FormDialog>
{:else if dialog === 'delete'}
  <FormDialog title="Delete the recording of {name}?" verb="Delete" danger action={remove} {onclose}>
    <p>Its output goes for everyone, and this cannot be undone. Its commands and audit rows stay.</p>
  </FormDialog>
{:else if dialog}
  <EraseDialog what={dialog} {summary} {review} {onclose} />
{/if}

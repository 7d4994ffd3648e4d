<script lang="ts">
  import { showPath, type FileEntry } from '@ptyline/protocol';
  import { tick, untrack } from 'svelte';
  import { copyText } from '../clipboard.ts';
  import { sidePanel } from '../frame/panels.svelte.ts';
  import { notices } from '../state/notices.svelte.ts';
  import { useRelay } from '../state/relay.svelte.ts';
  import Empty from '../ui/Empty.svelte';
  import Icon from '../ui/Icon.svelte';
  import Menu, { when, type MenuItem } from '../ui/Menu.svelte';
  import Problem from '../ui/Problem.svelte';
  import Spinner from '../ui/Spinner.svelte';
  import Waiting from '../ui/Waiting.svelte';
  import ChangeDialog, { type Change } from './ChangeDialog.svelte';
  import { fromDrop, fromInput, type Chosen } from './chosen.ts';
  import { isFolder, save } from './disk.ts';
  import DropZone from './DropZone.svelte';
  import Entries from './Entries.svelte';
  import type { Folder } from './folder.svelte.ts';
  import { readPath, splitPath } from './names.ts';
  import Preview from './Preview.svelte';
  import { Upload } from './upload.svelte.ts';
  import Uploads from './Uploads.svelte';
  import { uploadsOf } from './uploads.ts';

  /** `folder` never changes. `toShell` goes to the directory of the terminal that it is beside. */
  let { folder, toShell }: { folder: Folder; toShell?: () => void } = $props();
  const relay = useRelay();
  const uploads = uploadsOf(relay);
  let root = $state<HTMLElement>();
  let list = $state<{ focus(): boolean }>();
  let filter = $state<HTMLInputElement>();
  let change = $state.raw<Change | null>(null);
  let typed = $derived(showPath(folder.path));
  const previewed = $derived(folder.previewed === null ? undefined : folder.entries.find(({ name }) => name === folder.previewed));

  const focus = (): void => void (list?.focus() || root?.focus());
  const send = (path: string, chosen: Chosen[]): void => void new Upload(relay, folder.place, path, chosen);
  const download = (path: string, whole: boolean): void => notices.report(save(relay.client, folder.place, path, whole));
  const copy = (path: string): void => void copyText(path).then((done) => notices.show({ text: done ? 'Path copied.' : 'The browser did not allow copying.' }));

  const itemsFor = (entry: FileEntry): MenuItem[] => [
    { label: isFolder(entry) ? 'Download as ZIP' : 'Download', run: () => download(folder.pathOf(entry.name), isFolder(entry)) },
    { label: 'Copy path', run: () => copy(showPath(folder.pathOf(entry.name))) },
    { label: 'Rename…', keys: 'F2', run: () => (change = { kind: 'rename', entry }) },
    { label: 'Delete…', keys: 'Delete', danger: true, run: () => (change = { kind: 'delete', entry }) },
  ];
  const folderItems = $derived<MenuItem[]>([
    ...when(
      folder.path,
      { label: 'Upload a folder…', run: () => pick(true) },
      { label: 'New folder…', run: () => (change = { kind: 'mkdir' }) },
      { label: 'Download as ZIP', run: () => download(folder.path, true) },
    ),
    { label: 'Go to the home directory', run: () => void folder.open('~') },
  ]);

  function pick(webkitdirectory: boolean): void {
    const { path } = folder;
    const input = Object.assign(document.createElement('input'), { type: 'file', multiple: true, webkitdirectory });
    input.onchange = () => input.files?.length && send(path, fromInput([...input.files]));
    input.click();
  }

  async function go(event: SubmitEvent): Promise<void> {
    event.preventDefault();
    await folder.open(readPath(typed, folder.path));
    if (folder.error) return;
    typed = showPath(folder.path);
    if (!previewed) focus();
  }

  function onkeydown(event: KeyboardEvent): void {
    const { key, target } = event;
    if (event.defaultPrevented || event.isComposing || event.altKey || event.ctrlKey || event.metaKey || (target as Element).closest('dialog, [role=menu]')) return;
    const inList = target === root || (target as Element).matches('.entry');
    if (key === 'Escape' && previewed) folder.previewed = null;
    else if (key === 'Escape' && folder.filter) folder.filter = '';
    else if (key === 'Escape' && toShell) sidePanel.leave();
    else if (target === filter && (key === 'ArrowDown' || key === 'Enter')) focus();
    else if (inList && (key === 'Backspace' || key === 'ArrowLeft')) folder.up();
    // The key itself then goes into the field.
    else return void (inList && /^\S$/u.test(key) && filter?.focus());
    event.preventDefault();
  }

  // The row or the preview that had the keyboard may be about to go. A terminal that has the keyboard keeps it.
  $effect.pre(() => {
    void [folder.entries, previewed];
    const had = document.activeElement;
    const ours = untrack(() => had === sidePanel.element || had === root || (had === document.body && !toShell) || root?.contains(had));
    if (ours) void tick().then(() => [document.body, sidePanel.element, root].includes(document.activeElement as HTMLElement) && focus());
  });

  $effect(() => void (relay.online && untrack(() => folder.error && folder.retry())));
  $effect(() => () => folder.close());

  /** An upload to here that ends or is cancelled may have changed the directory. */
  let running: Upload[] = [];
  $effect(() => {
    const now = [...uploads].filter(({ state }) => state === 'running');
    untrack(() => {
      for (const { over, directory, arrived } of running.filter((each) => !now.includes(each) && each.place.ref.place === folder.place.ref.place))
        void over.then(() => folder.changed(directory, arrived[0] && splitPath(arrived[0]).name));
    });
    running = now;
  });
</script>

<!-- svelte-ignore a11y_no_static_element_interactions (It hears the keys of the controls inside it.) -->
<div class="browser" tabindex="-1" bind:this={root} {onkeydown}>
  <div class="column stage">
    <div class="column" inert={previewed !== undefined}>
      <form class="row bar" onsubmit={go}>
        <button type="button" class="plain square" aria-label="Up" title="Up (Backspace)" disabled={!folder.path} onclick={() => folder.up()}><Icon name="up" /></button>
        <label class="row grow path">
          <span class="tag clip">{folder.place.name}</span>
          <input class="grow" aria-label="Path on {folder.place.name}" bind:value={typed} autocomplete="off" autocapitalize="none" spellcheck="false" enterkeyhint="go" {@attach (field) => void (folder.path && tick().then(() => (field.scrollLeft = field.scrollWidth)))} />
        </label>
        {#if toShell}<button type="button" class="plain square" aria-label="Go to the shell's directory" title="Go to the shell's directory" onclick={toShell}><Icon name="terminal" /></button>{/if}
        <button type="button" class="plain square" aria-label="Refresh" title="Refresh" onclick={() => folder.refresh()}>{#if folder.loading}<Spinner />{:else}<Icon name="refresh" />{/if}</button>
      </form>
      <div class="row bar tools">
        <input class="grow" type="search" aria-label="Filter by name" placeholder={folder.total > 1 ? `Filter ${folder.total.toLocaleString()} entries` : 'Filter'} bind:this={filter} bind:value={folder.filter} autocomplete="off" autocapitalize="none" spellcheck="false" />
        <button disabled={!folder.path || !relay.online} onclick={() => pick(false)}><Icon name="upload" />Upload</button>
        <Menu label="Folder menu" icon="more" groups={[folderItems]} />
      </div>
      {#if folder.error}<div class="note"><Problem text={folder.error} retry={() => folder.retry()} /></div>{/if}
      {#if !folder.loading && folder.total > folder.entries.length}
        <p class="note caution">Only the first {folder.entries.length.toLocaleString()} entries are listed. Type the path of any other.</p>
      {/if}
      {#if folder.shown.length > 0}
        <Entries {folder} {itemsFor} bind:this={list} />
      {:else if folder.entries.length > 0 && !folder.loading}
        <Empty icon="find" title="No name matches" />
      {:else if folder.path && folder.total === 0}
        <Empty icon="folder" title="This folder is empty"><p>Drop files here, or choose Upload.</p></Empty>
      {:else if !folder.error}
        <Waiting text={relay.online ? 'Loading…' : 'Waiting for the relay…'} />
      {/if}
    </div>
    {#if previewed}
      {const { name } = $derived(previewed)}
      {#key name}<Preview {folder} {name} items={itemsFor(previewed).slice(1)} ondownload={() => download(folder.pathOf(name), false)} />{/key}
    {/if}
  </div>
  {#if uploads.size > 0}<footer><Uploads acted={focus} /></footer>{/if}
  <DropZone text={folder.path ? `Drop to upload to ${showPath(folder.path)}` : 'Open a folder first'} refusing={!folder.path} ondrop={(dropped, { path } = folder) => path && notices.report(fromDrop(dropped).then((chosen) => send(path, chosen)))} />
  {#if change}<ChangeDialog {folder} {change} onclose={() => ((change = null), previewed || focus())} />{/if}
</div>

<style>
  .browser, .column { display: flex; flex: 1; flex-direction: column; min-width: 0; min-height: 0; outline: none; }
  .browser, .stage { position: relative; }
  .bar { flex: none; gap: 4px; padding: 6px 6px 0; }
  .tools { padding: 6px 6px 6px 14px; border-bottom: 1px solid var(--border); }
  .path { display: flex; gap: 6px; }
  .path input { font-family: var(--mono); font-variant-ligatures: none; }
  .tag { max-width: 30%; }
  .note { margin: 8px; }
  footer { flex: none; border-top: 1px solid var(--border); background: var(--panel); }
  @media (pointer: fine) {
    input { height: var(--control); font-size: 13px; }
  }
</style>

<script lang="ts">
  import { describeTransfer, showPath } from '@ptyline/protocol';
  import { useRelay } from '../state/relay.svelte.ts';
  import Icon from '../ui/Icon.svelte';
  import { uploadsOf } from './uploads.ts';

  const MOST_PROBLEMS = 20;

  /** `acted` gives the keyboard back, since a button here goes once it is pressed. */
  let { acted }: { acted: () => void } = $props();
  const uploads = uploadsOf(useRelay());
</script>

<ul aria-label="Uploads">
  {#each uploads as upload (upload)}
    {const { label, state, progress, problems } = $derived(upload)}
    <li>
      <div class="row">
        <span class="grow clip" title="To {showPath(`${upload.place.name}:${upload.directory}`)}">{label}</span>
        <span class="hint" role="status">{state === 'stopped' ? 'Stopped' : state === 'running' ? '' : problems.length === 0 ? 'Uploaded' : upload.arrived.length > 0 ? 'Partly uploaded' : 'Not uploaded'}</span>
        {#if state === 'stopped'}<button aria-label="Resume {label}" onclick={() => (acted(), upload.run())}>Resume</button>{/if}
        <button class="plain square" aria-label="{state === 'running' ? 'Cancel' : 'Dismiss'} {label}" title={state === 'running' ? 'Cancel' : 'Dismiss'} onclick={() => (acted(), upload.dismiss())}><Icon name="close" size={14} /></button>
      </div>
      {#if state === 'running'}
        <progress aria-label="Uploading {label}" max={progress?.totalBytes || 1} value={progress?.bytes ?? 0}></progress>
        <p class="hint">{progress ? describeTransfer(progress) : 'Starting…'}</p>
      {:else if problems.length > 0}
        <div class="problem" role="alert">
          {#each problems.slice(-MOST_PROBLEMS) as problem, index (index)}<p>{problem}</p>{/each}
          {#if problems.length > MOST_PROBLEMS}<p>And {problems.length - MOST_PROBLEMS} more.</p>{/if}
        </div>
      {/if}
    </li>
  {/each}
</ul>

<style>
  ul { flex: none; max-height: 32dvh; overflow-y: auto; }
  li { padding: 4px 6px 4px 14px; }
  li + li { border-top: 1px solid var(--border); }
  li > :not(.row) { width: calc(100% - 8px); margin-bottom: 4px; }
  .problem { margin-top: 4px; }
  p { overflow-wrap: anywhere; font-size: 12px; font-variant-numeric: tabular-nums; }
  progress { display: block; height: 4px; border: 0; border-radius: 2px; overflow: hidden; appearance: none; background: var(--border); }
  progress::-webkit-progress-bar { background: none; }
  progress::-webkit-progress-value { background: var(--accent); }
  progress::-moz-progress-bar { background: var(--accent); }
</style>

<script lang="ts">
  import type { Workspace } from '@ptyline/protocol';
  import { Fetched } from '../state/fetched.svelte.ts';
  import { useRelay } from '../state/relay.svelte.ts';
  import Dot from '../ui/Dot.svelte';
  import FormDialog from '../ui/FormDialog.svelte';
  import Problem from '../ui/Problem.svelte';
  import { counted, describeWorkspace } from '../wording.ts';
  import Storage from './Storage.svelte';

  let { workspace }: { workspace: Workspace } = $props();
  const relay = useRelay();
  const name = $derived(describeWorkspace(workspace.name, relay.me.name));
  const settings = new Fetched(relay, () => relay.client.call('recording.settings', { workspace: workspace.id }));
  let form = $state<{ record: boolean; days: number | null; patterns: string } | null>(null);

  async function save({ record, days, patterns }: NonNullable<typeof form>): Promise<void> {
    settings.value = await relay.client.call('recording.configure', {
      workspace: workspace.id, record, retentionDays: days, patterns: patterns.split('\n').map((line) => line.trim()).filter(Boolean),
    });
  }
</script>

<div class="row">
  <h3 class="grow">Recording</h3>
  {#if settings.value && workspace.role === 'admin'}
    {const { record, retentionDays, patterns } = $derived(settings.value)}
    <button aria-label="Recording settings of {name}" disabled={!relay.online} onclick={() => (form = { record, days: retentionDays, patterns: patterns?.join('\n') ?? '' })}>Settings</button>
  {/if}
</div>
{#if settings.error}
  <Problem text={settings.error.message} retry={() => settings.refresh()} />
{:else if settings.value}
  {const { record, retentionDays, patterns, warning } = $derived(settings.value)}
  <p class="row">
    <Dot tone={record ? 'good' : 'quiet'} />{record ? 'On' : 'Off'}
    <span class="hint">kept {retentionDays === null ? 'until deleted' : `for ${counted(retentionDays, 'day')}`}{patterns?.length ? ` · ${counted(patterns.length, 'mask pattern')}` : ''}</span>
  </p>
  <Storage settings={settings.value} />
  {#if warning}<p class="caution">{warning}</p>{/if}
{:else}
  <p class="hint">Loading…</p>
{/if}

{#if form}
  {const wanted = $derived(form)}
  <FormDialog title="Recording in {name}" verb="Save" action={() => save(wanted)} onclose={() => (form = null)}>
    <label class="check"><input type="checkbox" bind:checked={form.record} />Record this workspace's sessions</label>
    <label>Days to keep a recording <input type="number" min="1" max="36500" bind:value={form.days} placeholder="Until it is deleted" /></label>
    <p class="hint">Recordings that ended longer ago than this are deleted, those already here too.</p>
    <label>Mask patterns <textarea class="mono" rows="4" bind:value={form.patterns} placeholder={'corp_[0-9a-f]{32}'} autocapitalize="none" spellcheck="false"></textarea></label>
    <p class="hint">A regular expression on each line. From now on its matches are masked in all that is stored, as well-known tokens are.</p>
  </FormDialog>
{/if}

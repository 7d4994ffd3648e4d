<script lang="ts">
  import { NOTIFICATION_KINDS } from '@ptyline/protocol';
  import { useRelay } from '../state/relay.svelte.ts';
  import Copyable from '../ui/Copyable.svelte';
  import FormDialog from '../ui/FormDialog.svelte';
  import Wishes, { type Wished } from './Wishes.svelte';

  let { onclose }: { onclose: () => void } = $props();
  const relay = useRelay();
  const administered = $derived(relay.places.filter((place) => !place.private && place.role === 'admin'));
  let url = $state('');
  let type = $derived<'json' | 'slack'>(url.includes('//hooks.slack.com/') ? 'slack' : 'json');
  let workspace = $state('');
  let wishes = $state<Wished>({ kinds: [...NOTIFICATION_KINDS], terminalText: false, longCommandMs: 60_000 });
  let secret = $state('');

  async function add(): Promise<void> {
    ({ secret } = await relay.client.call('notification.webhook', { ...wishes, url, type, workspace: workspace || undefined }));
  }
</script>

<FormDialog title="New webhook" verb="Add" action={add} {onclose}>
  <label>URL <input type="url" bind:value={url} required autocomplete="off" placeholder="https://hooks.slack.com/services/…" /></label>
  <div class="filters">
    <label>
      Form
      <select bind:value={type}><option value="json">JSON</option><option value="slack">Slack-compatible</option></select>
    </label>
    {#if administered.length > 0}
      <label>
        For
        <select bind:value={workspace}>
          <option value="">Me</option>
          {#each administered as { id, name } (id)}<option value={id}>All of {name}</option>{/each}
        </select>
      </label>
    {/if}
  </div>
  <Wishes bind:wishes />

  {#snippet result()}
    <p>Each request is signed with this secret, which is not shown again. {type === 'slack' ? 'Slack does not need it.' : 'Copy it to the receiver now.'}</p>
    <Copyable what="secret" text={secret} />
  {/snippet}
</FormDialog>

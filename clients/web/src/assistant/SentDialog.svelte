<script lang="ts">
  import { ASSISTANT, type SentRequest } from '@ptyline/protocol';
  import { Fetched } from '../state/fetched.svelte.ts';
  import { useRelay } from '../state/relay.svelte.ts';
  import CopyButton from '../ui/CopyButton.svelte';
  import Dialog from '../ui/Dialog.svelte';
  import { legible } from '../ui/markdown.ts';
  import Problem from '../ui/Problem.svelte';
  import Waiting from '../ui/Waiting.svelte';

  /** `of` is a turn's id, or the requests themselves. */
  let { of, onclose }: { of: string | SentRequest[]; onclose: () => void } = $props();
  const relay = useRelay();
  const sent = new Fetched(relay, async () => (typeof of === 'string' ? relay.client.call('turn.sent', { turn: of }) : of));
  const requests = $derived(sent.value ?? []);
  let index = $state(0);
  let exact = $state(false);
  const request = $derived(requests[index]);
</script>

{#snippet content(close: () => void)}
  <div class="stack sent">
    {#if sent.error}
      <Problem text={sent.error.message} retry={() => sent.refresh()} />
    {:else if !sent.value}
      <Waiting text={relay.online ? 'Loading…' : 'Waiting for the relay…'} />
    {:else if !request}
      <p>No request is kept for this question. Requests are deleted after at most {ASSISTANT.sentDays} days, or with the recording that they quote.</p>
    {:else}
      <p class="hint">To {request.model} at {request.provider}, {new Date(request.at).toLocaleString()}.</p>
      <div class="row">
        {#if requests.length > 1}
          <select aria-label="Request" bind:value={index}>
            {#each requests.keys() as at (at)}<option value={at}>Request {at + 1} of {requests.length}</option>{/each}
          </select>
        {/if}
        <label class="check grow"><input type="checkbox" bind:checked={exact} />Exact request</label>
        <CopyButton text={request.body} what="the exact request" />
      </div>
      <!-- svelte-ignore a11y_no_noninteractive_tabindex -->
      <div class="card" role="region" aria-label="Request" tabindex="0">
        {#if exact}
          <pre class="mono">{legible(request.body)}</pre>
        {:else}
          {#each request.messages as { role, text }, at (at)}<h3>{role}</h3><pre class="mono">{legible(text)}</pre>{/each}
        {/if}
      </div>
    {/if}
    <footer><button onclick={close}>Close</button></footer>
  </div>
{/snippet}

<Dialog title="What was sent" {onclose} children={content} />

<style>
  :global(dialog.floating:has(> .sent)) { width: 760px; margin-top: 8vh; }
  .stack { gap: 10px; }
  .card { max-height: calc(82vh - 220px); min-height: 100px; }
  h3 { position: sticky; top: 0; padding: 4px 11px; background: var(--hover); color: var(--muted); font-size: 12px; text-transform: capitalize; }
  pre { margin: 0; padding: 8px 11px; font-size: 12px; white-space: pre-wrap; overflow-wrap: anywhere; }
  footer { text-align: right; }
</style>

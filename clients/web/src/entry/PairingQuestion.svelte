<script lang="ts">
  import type { Output } from '@ptyline/protocol';
  import { onMount } from 'svelte';
  import { href } from '../address.ts';
  import { Attempt } from '../state/attempt.svelte.ts';
  import type { Relay } from '../state/relay.svelte.ts';
  import Moment from '../ui/Moment.svelte';
  import Waiting from '../ui/Waiting.svelte';
  import Door from './Door.svelte';

  let { relay, code }: { relay: Relay; code: string } = $props();
  const attempt = new Attempt();
  let typed = $state('');
  let asking = $state.raw<Output<'pairing.describe'>>();
  let approved = $state<boolean>();

  function look(given: string): void {
    void attempt.run(async () => {
      await relay.client.ready();
      asking = await relay.client.call('pairing.describe', { code: given });
    });
  }

  function answer(given: string, approve: boolean): void {
    void attempt.run(async () => {
      await relay.client.call('pairing.answer', { code: given, approve });
      approved = approve;
    });
  }

  onMount(() => void (code && look(code)));
</script>

{#if approved !== undefined}
  <Door title={approved ? 'Confirmed' : 'Declined'}>
    <p class="muted" role="status">{approved ? 'Go back to your terminal. You can sign it out again on the Account page.' : 'Nothing was signed in.'}</p>
    <a class="button" href={href('/')}>Go to ptyline</a>
  </Door>
{:else if asking}
  {const request = $derived(asking)}
  <Door title="Sign in a CLI as {relay.me.name}?">
    <p class="code mono">{request.code}</p>
    <dl>
      <dt>Calls itself</dt><dd>{request.label || 'nothing'}</dd>
      <dt>From</dt><dd>{request.address} {#if !request.sameAddress}<span class="tag warn">not this browser's address</span>{/if}</dd>
      <dt>Asked</dt><dd><Moment time={request.createdAt} /></dd>
    </dl>
    <p class="caution">Confirm only if you ran <code>ptyline login</code> yourself and it shows this code. It will be able to do all that you can.</p>
    {#if attempt.error}<p class="problem" role="alert">{attempt.error}</p>{/if}
    <div class="row">
      <button class="grow" disabled={attempt.busy} onclick={() => answer(request.code, false)}>Decline</button>
      <button class="primary grow" disabled={attempt.busy} onclick={() => answer(request.code, true)}>Confirm</button>
    </div>
  </Door>
{:else}
  <Door title="Sign in a CLI">
    {#if attempt.busy && !typed}
      <Waiting text="Checking the code…" />
    {:else}
      {#if attempt.error}<p class="problem" role="alert">{attempt.error}</p>{/if}
      <form class="stack" onsubmit={(event) => (event.preventDefault(), look(typed))}>
        <label>The code in your terminal <input bind:value={typed} required maxlength="64" autocomplete="off" autocapitalize="characters" spellcheck="false" placeholder="XXXX-XXXX" /></label>
        <button class="primary" disabled={attempt.busy}>Continue</button>
      </form>
    {/if}
  </Door>
{/if}

<style>
  .code { padding: 12px; border: 1px solid var(--border); border-radius: var(--radius); background: var(--panel); font-size: 26px; letter-spacing: 2px; text-align: center; }
  dl { display: grid; grid-template-columns: auto minmax(0, 1fr); gap: 6px 14px; margin: 0; }
  dt { color: var(--muted); }
  dd { margin: 0; overflow-wrap: anywhere; }
</style>

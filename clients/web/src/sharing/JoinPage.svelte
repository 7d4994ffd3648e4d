<script lang="ts">
  import { SHARING } from '@ptyline/protocol';
  import { untrack } from 'svelte';
  import Door from '../entry/Door.svelte';
  import Lazy from '../frame/Lazy.svelte';
  import { withFont } from '../session/load.ts';
  import { Attempt } from '../state/attempt.svelte.ts';
  import { recall, store } from '../state/stored.ts';
  import Problem from '../ui/Problem.svelte';
  import Waiting from '../ui/Waiting.svelte';
  import { Visit } from './visit.svelte.ts';

  let { code }: { code: string } = $props();
  const visit = untrack(() => new Visit(code));
  const stage = $derived(visit.stage);
  const attempt = new Attempt();
  let name = $state(recall('localStorage', 'guest-name') ?? '');

  // The terminal loads while the name is being typed.
  const terminal = withFont(() => import('./GuestPage.svelte'))();
  terminal.catch(() => undefined);

  $effect(() => () => visit.close());

  async function onsubmit(event: SubmitEvent): Promise<void> {
    event.preventDefault();
    if (await attempt.run(() => visit.join(name))) store('localStorage', 'guest-name', name);
  }
</script>

{#if stage.status === 'in'}
  <Lazy load={() => terminal} what="the terminal">
    {#snippet children(GuestPage)}{#key stage.relay}<GuestPage relay={stage.relay} id={stage.sessionId} />{/key}{/snippet}
  </Lazy>
{:else if stage.status === 'refused'}
  <Door title={stage.final ? 'This link does not work' : 'The link did not open'}>
    {#if stage.final}<p class="problem" role="alert">{stage.reason}</p>{:else}<Problem text={stage.reason} retry={() => visit.inspect()} />{/if}
  </Door>
{:else if stage.offer?.you}
  <Door title="Join {stage.offer.session}"><Waiting text="Joining as {stage.offer.you}…" /></Door>
{:else}
  <Door title="Join a terminal">
    <p class="muted offer">
      {#if stage.offer}
        <strong>{stage.offer.by}</strong> shares <strong>{stage.offer.session}</strong>.
        You can watch{stage.offer.control ? ', and ask for control once admitted' : ''}. No account is needed.
      {:else}
        Checking the link…
      {/if}
    </p>
    <form class="stack" {onsubmit}>
      <label>
        Your name
        <input required maxlength={SHARING.nameLength} autocomplete="nickname" enterkeyhint="go" bind:value={name} {@attach (input) => input.focus()} />
      </label>
      {#if attempt.error}<p class="problem" role="alert">{attempt.error}</p>{/if}
      <button class="primary" disabled={attempt.busy}>Join</button>
    </form>
  </Door>
{/if}

<style>
  /* Two lines from the start, so that the field does not move under a finger. */
  .offer { min-height: 2lh; overflow-wrap: anywhere; }
  strong { color: var(--text); font-weight: 600; }
</style>

<script lang="ts">
  import { SHARING, type Output, type Session } from '@ptyline/protocol';
  import { Attempt } from '../state/attempt.svelte.ts';
  import { Listing } from '../state/listing.svelte.ts';
  import { useRelay } from '../state/relay.svelte.ts';
  import Copyable from '../ui/Copyable.svelte';
  import Dialog from '../ui/Dialog.svelte';
  import Problem from '../ui/Problem.svelte';
  import QrCode from '../ui/QrCode.svelte';
  import InviteRow from './InviteRow.svelte';

  const HOUR = 3_600_000;
  const LIFETIMES = [
    ['15 minutes', HOUR / 4],
    ['1 hour', HOUR],
    ['8 hours', 8 * HOUR],
    ['1 day', 24 * HOUR],
    ['7 days', 168 * HOUR],
  ] as const;

  let { session, onclose }: { session: Session; onclose: () => void } = $props();
  const relay = useRelay();
  const invites = new Listing(() => relay.client.call('invite.list', { session: session.id }));
  const attempt = new Attempt();
  const terms = $state({ control: false, history: false, ttlMs: SHARING.defaultTtl });
  let made = $state.raw<Output<'invite.create'>>();
  const shown = $derived(invites.items.some(({ id }) => id === made?.id) ? made : undefined);

  // The session is told anew whenever a link ends, or a guest comes, goes or is decided on.
  $effect(() => void (relay.online && invites.refresh()));

  async function onsubmit(event: SubmitEvent): Promise<void> {
    event.preventDefault();
    await attempt.run(async () => invites.upsert((made = await relay.client.call('invite.create', { session: session.id, ...terms }))));
  }
</script>

{#snippet content(close: () => void)}
  <div class="stack">
    {#if shown}
      <QrCode text={shown.link} label="QR code of the link" />
      <div {@attach (box) => box.querySelector('button')?.focus()}><Copyable text={shown.link} what="link" /></div>
      <p class="hint">Anyone who has it can watch, with no account. It is shown only now.</p>
      {#if shown.warning}<p class="caution">{shown.warning}</p>{/if}
      <footer class="row">
        <button onclick={() => (made = undefined)}>Make another</button>
        <button class="primary" onclick={close}>Done</button>
      </footer>
    {:else}
      <form class="stack" {onsubmit}>
        <p class="muted">Guests see the present screen and what follows, and nothing else of yours.</p>
        <label class="check"><input type="checkbox" bind:checked={terms.control} />Guests whom I admit may ask for control</label>
        <label class="check"><input type="checkbox" bind:checked={terms.history} />Show them the scrollback too</label>
        <label>
          Expires after
          <select bind:value={terms.ttlMs}>{#each LIFETIMES as [label, ms] (ms)}<option value={ms}>{label}</option>{/each}</select>
        </label>
        {#if terms.control}<p class="caution">Whoever has control can do all that this shell's user can.</p>{/if}
        {#if attempt.error}<p class="problem" role="alert">{attempt.error}</p>{/if}
        <footer class="row">
          <button type="button" onclick={close}>Close</button>
          <button class="primary" disabled={attempt.busy}>Make a link</button>
        </footer>
      </form>
    {/if}
    {#if invites.error}<Problem text={invites.error} retry={() => invites.refresh()} />{/if}
    {#if invites.items.length > 0}
      <section class="stack">
        <h3>Links that work</h3>
        <ul class="stack">{#each invites.items as invite (invite.id)}<InviteRow {invite} />{/each}</ul>
      </section>
    {/if}
  </div>
{/snippet}

<Dialog title="Invite to {session.name}" {onclose} children={content} />

<style>
  footer { justify-content: end; }
  section { padding-top: 14px; border-top: 1px solid var(--border); }
  h3 { margin: 0; font-size: 13px; }
</style>

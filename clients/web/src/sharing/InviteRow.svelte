<script lang="ts">
  import { describeTerms } from '@ptyline/client';
  import { labelOf, type Output } from '@ptyline/protocol';
  import { Attempt } from '../state/attempt.svelte.ts';
  import { useRelay } from '../state/relay.svelte.ts';
  import Avatar from '../ui/Avatar.svelte';
  import Moment from '../ui/Moment.svelte';

  let { invite }: { invite: Output<'invite.list'>[number] } = $props();
  const relay = useRelay();
  const attempt = new Attempt();
  const here = $derived(invite.guests.filter(({ attached }) => attached).filter(({ id }, index, all) => all.findIndex((other) => other.id === id) === index));

  const decide = (method: 'guest.admit' | 'guest.decline', who: string): Promise<boolean> =>
    attempt.run(() => relay.client.call(method, { session: invite.sessionId, who }));
</script>

<li>
  <div class="row">
    <p class="grow">
      <span class="terms">{describeTerms(invite)}</span>
      <span class="hint">By {invite.by}. Expires <Moment time={invite.expiresAt} />{invite.attended ? ', or when they leave' : ''}.</span>
    </p>
    <button onclick={() => attempt.run(() => relay.client.call('invite.revoke', { id: invite.id }))}>Revoke</button>
  </div>
  {#each here as guest (guest.id)}
    <div class="row guest">
      <Avatar name={guest.name} kind={guest.kind} />
      <span class="clip grow">{labelOf(guest)}</span>
      {#if guest.admission === 'admitted'}
        <button class="plain" onclick={() => decide('guest.decline', guest.id)}>Keep to watching</button>
      {:else if guest.admission}
        <button class="plain" onclick={() => decide('guest.admit', guest.id)}>Admit</button>
      {/if}
    </div>
  {/each}
  {#if attempt.error}<p class="problem" role="alert">{attempt.error}</p>{/if}
</li>

<style>
  li { display: grid; grid-template-columns: minmax(0, 1fr); gap: 6px; }
  .terms { display: block; }
  .terms::first-letter { text-transform: uppercase; }
  .guest { font-size: 13px; }
</style>

<script lang="ts">
  import { describeWish } from '@ptyline/client';
  import type { Approval } from '@ptyline/protocol';
  import { href, sessionPath } from '../address.ts';
  import { Attempt } from '../state/attempt.svelte.ts';
  import { useRelay } from '../state/relay.svelte.ts';
  import Avatar from '../ui/Avatar.svelte';
  import Moment from '../ui/Moment.svelte';
  import Steady from '../ui/Steady.svelte';
  import Act from './Act.svelte';

  /** `acted` is given where the card is on its session's terminal, which then wants the keyboard back. */
  let { approval, acted }: { approval: Approval; acted?: () => void } = $props();
  const relay = useRelay();
  const attempt = new Attempt();
  const id = $derived(approval.id);
  let remember = $state(false);
  let reason = $state('');

  function answer(call: () => Promise<Approval>): void {
    void attempt.run(async () => relay.approvals.upsert(await call()));
    acted?.();
  }

  function deny(event: SubmitEvent): void {
    event.preventDefault();
    answer(() => relay.client.call('approval.deny', { id, reason: reason.trim() || undefined }));
  }
</script>

<article class="stack" aria-label="Approval for {approval.agent}">
  <header class="row">
    <Avatar name={approval.agent} kind="agent" />
    <p class="grow"><span class="name">{approval.agent}</span> <span class="muted">({approval.owner}'s agent)</span> asks to {describeWish(approval)}</p>
  </header>
  <Act act={approval}>
    {#if approval.session && !acted}
      <dt>Session</dt>
      <dd>{#if approval.sessionId}<a href={href(sessionPath(approval.sessionId))}>{approval.session}</a>{:else}{approval.session}{/if}</dd>
    {/if}
    <dt>Expires</dt>
    <dd><Moment time={approval.expiresAt} /></dd>
  </Act>
  {#if approval.canAnswer}
    <Steady>
      <form class="stack" onsubmit={deny}>
        <label class="check"><input type="checkbox" bind:checked={remember} />Always allow this exact {approval.files ? 'act' : 'command here'}</label>
        <div class="row">
          <input class="grow" bind:value={reason} maxlength="1024" aria-label="Reason for denying" placeholder="Reason (optional)" autocomplete="off" />
          <button disabled={attempt.busy || !relay.online}>Deny</button>
          <button type="button" class="primary" disabled={attempt.busy || !relay.online} onclick={() => answer(() => relay.client.call('approval.approve', { id, remember }))}>Approve</button>
        </div>
      </form>
    </Steady>
    {#if attempt.error}<p class="problem" role="alert" {@attach (problem) => problem.scrollIntoView({ block: 'nearest' })}>{attempt.error}</p>{/if}
  {:else}
    <p class="hint">Only someone who could do this themselves can answer.</p>
  {/if}
</article>

<style>
  article { padding: 12px; }
  .stack { gap: 10px; }
  label { justify-self: start; }
</style>

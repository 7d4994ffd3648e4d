<script lang="ts">
  import { describeWish } from '@ptyline/client';
  import type { Rule } from '@ptyline/protocol';
  import { notices } from '../state/notices.svelte.ts';
  import { useRelay } from '../state/relay.svelte.ts';
  import Avatar from '../ui/Avatar.svelte';
  import Moment from '../ui/Moment.svelte';
  import Steady from '../ui/Steady.svelte';
  import Act from './Act.svelte';

  let { rule }: { rule: Rule } = $props();
  const relay = useRelay();
</script>

<article class="card stack" aria-label="Remembered for {rule.agent}">
  <header class="row">
    <Avatar name={rule.agent} kind="agent" />
    <p class="grow"><span class="name">{rule.agent}</span> <span class="muted">({rule.owner}'s agent)</span> may {describeWish(rule)}</p>
    {#if relay.roleIn(rule.workspace) !== 'observer'}
      <Steady>
        <button class="plain danger" disabled={!relay.online} onclick={() => notices.report(relay.client.call('approval.forget', { id: rule.id }))}>Withdraw</button>
      </Steady>
    {/if}
  </header>
  <Act act={rule}>
    <dt>Allowed</dt>
    <dd><Moment time={rule.createdAt} /> by {rule.approvedBy}</dd>
  </Act>
</article>

<style>
  article { gap: 10px; padding: 12px; }
</style>

<script lang="ts">
  import { describeAdmission, shutOut } from '@ptyline/client';
  import { labelOf, type Session } from '@ptyline/protocol';
  import { now } from '../state/clock.ts';
  import { useRelay } from '../state/relay.svelte.ts';
  import Icon from '../ui/Icon.svelte';
  import { describeSpan } from '../wording.ts';
  import type { Control } from './control.svelte.ts';

  let { session, control }: { session: Session; control: Control } = $props();
  const relay = useRelay();
  const holder = $derived(session.controller);
  const subject = $derived(control.holding ? 'You' : holder ? labelOf(holder) : 'Nobody');
</script>

<div class="holder row {control.standing}" role="status" aria-label="Control">
  <Icon name={control.standing === 'agent' ? 'agent' : 'keyboard'} />
  <span class="clip">
    {subject}<span class="wide-only">{control.holding ? ' have' : ' has'} control</span>{control.standing === 'elsewhere' ? ' elsewhere' : ''}
  </span>
  {#if holder?.lentBy}
    <span class="terms clip wide-only">lent by {holder.lentBy.id === relay.me.id ? 'you' : holder.lentBy.name}{holder.scope === 'run' ? ' for one command' : ''}</span>
  {:else if holder?.scope === 'run'}
    <span class="terms clip wide-only">for one command</span>
  {/if}
  {#if holder?.until}<span class="left">{describeSpan(Date.parse(holder.until) - now())} left</span>{/if}
</div>

<!-- A narrow bar has room for one button. The menu has this one too. -->
{#if control.canHandBack}
  <button class={['primary', { 'wide-only': control.standing !== 'here' }]} title="Let {shutOut(session)} carry on" onclick={() => control.handBack()}>Hand back</button>
{/if}
{#if !session.can.control}
  <span class="row hint" title={describeAdmission(session) ?? 'Your role in this workspace is observer.'}><Icon name="eye" /><span class="wide-only">Watching</span></span>
{:else if control.standing === 'here'}
  <button class={{ 'wide-only': control.canHandBack }} onclick={() => control.release()}>Release</button>
{:else if control.standing === 'agent'}
  <button class="primary" onclick={() => control.take()}>Take over</button>
{:else if control.standing !== 'other'}
  <button class={{ primary: !control.canHandBack }} aria-label="Take control" onclick={() => control.take()}><span>Take<span class="wide-only">&nbsp;control</span></span></button>
{:else if control.canReclaim}
  <button class="primary" aria-label="Take it back" onclick={() => control.take(true)}><span>Take<span class="wide-only">&nbsp;it back</span></span></button>
{:else if control.asked}
  <button aria-label="Withdraw request" onclick={() => control.release()}><span>Withdraw<span class="wide-only">&nbsp;request</span></span></button>
{:else}
  <button class="primary" aria-label="Ask for control" onclick={() => control.ask()}><span>Ask<span class="wide-only">&nbsp;for control</span></span></button>
{/if}

<style>
  .holder { gap: 6px; max-width: 32vw; height: 26px; padding: 0 10px; border-radius: 13px; background: var(--hover); font-size: 13px; font-weight: 600; transition: background var(--motion); }
  .here { background: var(--accent-soft); color: var(--accent); }
  .other, .agent { background: var(--warn-soft); color: var(--warn); }
  .agent { border-radius: 5px; }
  .elsewhere { max-width: 42vw; }
  .terms { flex-shrink: 100; font-weight: 400; }
  .free { color: var(--muted); font-weight: 500; }
  .left { flex: none; font-weight: 400; }
</style>

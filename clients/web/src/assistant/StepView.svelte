<script lang="ts">
  import type { Conversation } from '@ptyline/protocol';
  import ApprovalCard from '../agents/ApprovalCard.svelte';
  import RequestCard from '../session/RequestCard.svelte';
  import { useRelay } from '../state/relay.svelte.ts';
  import Exact from '../ui/Exact.svelte';
  import Icon from '../ui/Icon.svelte';
  import { legible } from '../ui/markdown.ts';
  import Spinner from '../ui/Spinner.svelte';
  import { askedInPlace, requestId } from './in-place.ts';
  import { describeProgress, describeTool, type Step } from './wording.ts';

  /** A card names its session, unless that is the one `beside` it. */
  let { step, conversation, beside, acted }: { step: Step; conversation: Conversation; beside: string | undefined; acted: () => void } = $props();
  const relay = useRelay();
  const progress = $derived(describeProgress(step));
  const approval = $derived(step.status === 'awaiting_approval' ? relay.pending.find(({ id }) => id === step.approval) : undefined);
  const agent = $derived(relay.agents.items.find(({ assistant, owner }) => assistant && owner === conversation.owner.name));
  const request = $derived(step.status === 'awaiting_control' ? relay.agentRequests.find(({ session, asker }) => asker.id === agent?.id && session.id === step.session?.id) : undefined);
  const elsewhere = $derived(step.session && step.session.id !== conversation.session?.id ? ` in ${step.session.name}` : '');
  const asked = $derived(approval?.id ?? (request && requestId(request.session, request.asker)));
  const explains = $derived(step.status === 'refused' || step.status === 'failed');

  $effect(() => {
    const id = asked;
    if (!id) return;
    askedInPlace.add(id);
    return () => askedInPlace.delete(id);
  });
</script>

<div class={['step', { asked }]} role="group" aria-label="Step: {describeTool(step.tool)}">
  <div class="what">
    <div class="row">
      {#if step.status === 'running'}<Spinner />{:else}<Icon name="agent" size={14} />{/if}
      <span class="grow clip">{describeTool(step.tool)}{elsewhere}</span>
      <span class="tag {progress.tone}">{progress.text}</span>
    </div>
    {#if step.subject && approval?.command !== step.subject}<p><Exact text={step.subject} lines /></p>{/if}
  </div>
  {#if approval}
    <ApprovalCard {approval} {...approval.sessionId === beside && { acted }} />
  {:else if request}
    <RequestCard {...request} {...request.session.id === beside && { acted }} grant="Give control" />
  {:else if step.result && explains}
    <p class="hint why">It was told: {legible(step.result)}</p>
  {:else if step.result}
    <details>
      <summary class="hint">Result</summary>
      <!-- svelte-ignore a11y_no_noninteractive_tabindex -->
      <pre class="mono" role="group" aria-label="Result" tabindex="0">{legible(step.result)}</pre>
    </details>
  {/if}
</div>

<style>
  .step { border: 1px solid var(--border); border-radius: var(--radius); }
  .asked { border-color: var(--accent); }
  .asked .what { border-bottom: 1px solid var(--border); }
  .what { display: grid; grid-template-columns: minmax(0, 1fr); gap: 4px; padding: 7px 8px 7px 11px; overflow: clip; }
  .row { gap: 6px; color: var(--muted); font-size: 13px; font-weight: 500; }
  .why { padding: 0 11px 8px; white-space: pre-wrap; overflow-wrap: anywhere; }
  summary { margin-top: -4px; padding: 4px 11px 7px; cursor: pointer; outline-offset: -2px; }
  pre { max-height: 240px; margin: 0; padding: 8px 11px; overflow: auto; border-top: 1px solid var(--border); background: var(--panel); font-size: 12px; white-space: pre-wrap; overflow-wrap: anywhere; outline-offset: -2px; }
</style>

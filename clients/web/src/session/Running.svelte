<script lang="ts">
  import { labelOf, type Session } from '@ptyline/protocol';
  import { printable } from '@ptyline/terminal';
  import { now } from '../state/clock.ts';
  import Icon from '../ui/Icon.svelte';
  import { describeSpan, describeStep } from '../wording.ts';

  let { session }: { session: Session } = $props();
  const { running, step } = $derived(session);
</script>

<!-- What an offline host last reported may have ended long ago. -->
{#if session.alive && session.online}
  {#if running}
    {const { name, kind } = $derived(running.actor)}
    <span class="row" aria-label="Running" role="group">
      <Icon name={kind === 'agent' ? 'agent' : 'person'} size={14} />
      <code class="clip" title={printable(running.command)}>{printable(running.command)}</code>
      <span class="by clip">{labelOf({ name, kind })} · {describeSpan(now() - Date.parse(running.startedAt))}</span>
    </span>
  {/if}
  {#if step}
    <span class="row" aria-label="Reported step" role="group" title="The agent's own word. Nothing confirms it.">
      <Icon name="agent" size={14} />
      <span class="by clip">{printable(step.agent)} reports:</span>
      <span class="clip">{describeStep(step)} <code>{printable(step.text)}</code></span>
    </span>
  {/if}
{/if}

<style>
  .row { gap: 6px; color: var(--muted); }
  code { color: var(--text); }
  .by { flex: none; max-width: 70%; }
</style>

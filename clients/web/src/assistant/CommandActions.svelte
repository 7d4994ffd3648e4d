<script lang="ts">
  import { toPtylineError } from '@ptyline/protocol';
  import { sidePanel } from '../frame/panels.svelte.ts';
  import { Attempt } from '../state/attempt.svelte.ts';
  import { useRelay } from '../state/relay.svelte.ts';
  import Icon from '../ui/Icon.svelte';
  import type { Code } from '../ui/markdown.ts';
  import Steady from '../ui/Steady.svelte';
  import { offerOf, rewordRefusal } from './commands.ts';

  let { code, turn, session, moving }: { code: Code; turn: string; session: string; moving: boolean } = $props();
  const relay = useRelay();
  const attempt = new Attempt();
  const offer = $derived(offerOf(code));
  const target = $derived(relay.sessions.items.find(({ id }) => id === session));

  /** The second press of a double click is not a second run. */
  async function take(method: 'suggestion.insert' | 'suggestion.run', command: string, { detail }: MouseEvent): Promise<void> {
    const call = () => relay.client.call(method, { session, turn, command }).catch((error: unknown) => Promise.reject(rewordRefusal(toPtylineError(error), target?.controller)));
    if (detail < 2 && (await attempt.run(call))) sidePanel.leave();
  }
</script>

{#snippet buttons(command: string)}
  <div class="row buttons">
    <button title="Put it on the input line. Nothing runs until you press Enter." onclick={(event) => take('suggestion.insert', command, event)}><Icon name="terminal" size={14} />Insert</button>
    <button title="Run it in this terminal, as you" onclick={(event) => take('suggestion.run', command, event)}><Icon name="play" size={14} />Run</button>
  </div>
{/snippet}

{#if offer && target?.alive && target.can.control}
  <div class="actions">
    {#if 'refusal' in offer}<p class="hint">{offer.refusal}</p>
    {:else if moving}<Steady>{@render buttons(offer.command)}</Steady>
    {:else}{@render buttons(offer.command)}{/if}
    {#if attempt.error}<p class="problem" role="alert" {@attach (problem) => problem.scrollIntoView({ block: 'nearest' })}>{attempt.error}</p>{/if}
  </div>
{/if}

<style>
  .actions { display: grid; gap: 6px; padding: 0 8px 8px; }
  .hint { padding-left: 3px; }
  .buttons { gap: 6px; }
</style>

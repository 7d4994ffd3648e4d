<script lang="ts">
  import { LIMITS, shellWords, wasCutOff, type Output, type Session, type Workspace } from '@ptyline/protocol';
  import { printable } from '@ptyline/terminal';
  import { useRelay } from '../state/relay.svelte.ts';
  import FormDialog from '../ui/FormDialog.svelte';

  const TONES = { reopened: 'asking', running: '', ended: '', refused: 'warn', failed: 'bad' };

  let { workspace, sessions, onclose }: { workspace: Workspace; sessions: Session[]; onclose: () => void } = $props();
  const relay = useRelay();
  let all = $state(false);
  let results = $state.raw<Output<'workspace.reopen'>>([]);
  const ended = $derived(sessions.filter(({ alive, can }) => !alive && can.manage));
  const wanted = $derived(ended.filter((session) => all || wasCutOff(session)));

  async function reopen(): Promise<void> {
    results = await relay.client.call('workspace.reopen', { workspace: workspace.id, all }, { timeout: LIMITS.longestWait });
  }
</script>

<FormDialog title="Reopen sessions" verb="Reopen" disabled={wanted.length === 0} action={reopen} {onclose}>
  {#if wanted.length > 0}
    <p>These commands start again, each under its name and in its directory.</p>
    <ul class="stack">
      {#each wanted as { id, name, command } (id)}
        <li><span class="name">{name}</span> <code class="muted">{printable(shellWords(command))}</code></li>
      {/each}
    </ul>
  {:else}
    <p>No session that you may restart was cut off. After a reboot, they show here once their host is back.</p>
  {/if}
  {#if ended.some((session) => !wasCutOff(session))}
    <label class="check"><input type="checkbox" bind:checked={all} />Also those whose program ended by itself</label>
  {/if}
  {#snippet result()}
    <ul class="stack" aria-label="Results">
      {#each results as { id, name, outcome, detail } (id)}
        <li>
          <span class="row"><span class="name">{name}</span><span class={['tag', TONES[outcome]]}>{outcome}</span></span>
          <p class="hint">{printable(detail)}</p>
        </li>
      {/each}
    </ul>
  {/snippet}
</FormDialog>

<style>
  ul { gap: 8px; overflow-wrap: anywhere; }
</style>

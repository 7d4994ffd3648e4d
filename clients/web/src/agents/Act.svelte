<script lang="ts">
  import { shellWords, type Approval, type Rule } from '@ptyline/protocol';
  import type { Snippet } from 'svelte';
  import { useRelay } from '../state/relay.svelte.ts';
  import Exact from '../ui/Exact.svelte';
  import { describeWorkspace } from '../wording.ts';

  /** `children` are further terms and their descriptions. */
  let { act, children }: { act: Approval | Rule; children: Snippet } = $props();
  const relay = useRelay();
  const variables = $derived('env' in act ? Object.entries(act.env).map(([name, value]) => `${shellWords([name])}=${shellWords([value])}`) : act.envNames);
</script>

<!-- Never cut, and never scrolled by itself: the buttons come after the last character. -->
<p class="command">
  {#if act.command}<Exact text={act.command} lines />{:else}<span class="muted">The login shell</span>{/if}
</p>
{#if 'content' in act && act.content}
  <p class="command"><span class="hint">Content</span><br /><Exact text={act.content.replace(/\n$/, '')} lines /></p>
{/if}
<dl>
  <dt>Host</dt>
  <dd>{act.host}</dd>
  <dt>{act.server ? 'Server' : 'Directory'}</dt>
  <dd>{#if act.cwd}<Exact text={act.server ?? act.cwd} />{:else}<span class="muted">The home directory</span>{/if}</dd>
  {#if variables.length > 0}
    <dt>Variables</dt>
    <dd>{#each variables as text (text)}<div><Exact {text} /></div>{/each}</dd>
  {/if}
  <dt>Workspace</dt>
  <dd>{describeWorkspace(act.workspace, relay.me.name)}</dd>
  {@render children()}
</dl>

<style>
  .command { padding: 8px 11px; border: 1px solid var(--border); border-radius: var(--radius); background: var(--panel); overflow: clip; }
  dl { display: grid; grid-template-columns: auto minmax(0, 1fr); align-items: baseline; gap: 2px 14px; margin: 0; font-size: 13px; }
  dl :global(dt) { color: var(--muted); }
  dl :global(dd) { margin: 0; overflow: clip; overflow-wrap: anywhere; }
</style>

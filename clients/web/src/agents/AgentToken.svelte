<script lang="ts">
  import type { Output } from '@ptyline/protocol';
  import Copyable from '../ui/Copyable.svelte';
  import Moment from '../ui/Moment.svelte';

  let { issued }: { issued: Output<'agent.create'> } = $props();
  const url = $derived(issued.url.replace(/\/$/, ''));
</script>

<p>Copy the token now. It is not stored, so it cannot be shown again. It expires <Moment time={issued.expiresAt} />.</p>
<Copyable what="token" text={issued.token} />
<ul class="hint stack">
  <li><strong>CLI, or <code>ptyline mcp</code>:</strong> set <code>PTYLINE_TOKEN</code> to it, and <code>PTYLINE_URL={url}</code>.</li>
  <li><strong>MCP over HTTP:</strong> <code>{url}/mcp</code>, with the header <code>Authorization: Bearer TOKEN</code>.</li>
  <li><strong>REST:</strong> the same header. The agent's guide is at <code>{url}/api/agent/skill.md</code>.</li>
</ul>

<style>
  ul { gap: 6px; overflow-wrap: anywhere; }
  strong { color: var(--text); font-weight: 600; }
</style>

<script lang="ts">
  import type { Activity } from '@ptyline/protocol';
  import { printable } from '@ptyline/terminal';
  import Moment from '../ui/Moment.svelte';

  let { failure }: { failure: NonNullable<Activity['failure']> } = $props();
  const command = $derived(printable(failure.command));
</script>

<span class="row" role="group" aria-label="Last failure" title="Last failure: {command}">
  <span class="code">exit {failure.exitCode}</span>
  <code class="clip">{command}</code>
  <span class="when wide-only"><Moment time={failure.endedAt} /></span>
</span>

<style>
  .row { gap: 6px; overflow: clip; color: var(--muted); white-space: nowrap; }
  .code { color: var(--bad); font-weight: 600; }
  .code, .when { flex: none; }
</style>

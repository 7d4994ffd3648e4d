<script lang="ts">
  import type { Session } from '@ptyline/protocol';
  import Icon from '../ui/Icon.svelte';

  /** Why an SSH session's connection ended. It takes room below the terminal, which has no program left to resize. */
  let { ssh, acted }: { ssh: NonNullable<Session['ssh']>; acted: () => void } = $props();
  let dismissed = $state(false);
</script>

{#if !dismissed}
  <div class="caution row">
    <p class="grow" role="alert"><strong>Disconnected from {ssh.name}.</strong> {ssh.dropped}</p>
    <button class="plain square" aria-label="Dismiss the reason" title="Dismiss" onclick={() => ((dismissed = true), acted())}><Icon name="close" size={14} /></button>
  </div>
{/if}

<style>
  .caution { flex: none; padding: 4px 6px 4px 12px; border-radius: 0; }
</style>

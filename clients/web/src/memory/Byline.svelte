<script lang="ts">
  import type { Fact } from '@ptyline/protocol';
  import Moment from '../ui/Moment.svelte';

  let { verb, stamp }: { verb: string; stamp: Fact['added'] | null } = $props();
</script>

{#if stamp}<span class="hint">{verb} by {stamp.by.name}{stamp.by.kind === 'agent' ? ' (agent)' : ''}, <Moment time={stamp.at} /></span>{/if}

<style>
  span { font-size: 12px; overflow-wrap: anywhere; }
</style>

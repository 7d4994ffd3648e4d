<script lang="ts">
  import Copyable from '../ui/Copyable.svelte';

  let { codes }: { codes: string[] } = $props();
</script>

<p>Keep these recovery codes away from your phone. Each stands in for the app once, and they are shown only now.</p>
<div><Copyable what="recovery codes" text={codes.join('\n')} /></div>

<style>
  div :global(code) { white-space: pre-line; }
</style>

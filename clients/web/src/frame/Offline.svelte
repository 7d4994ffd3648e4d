<script lang="ts">
  import { useRelay } from '../state/relay.svelte.ts';
  import Spinner from '../ui/Spinner.svelte';

  const relay = useRelay();
</script>

{#if relay.connection.status === 'offline'}
  <p class="row" role="status"><Spinner />The relay is unreachable. Reconnecting… What you see may be out of date.</p>
{/if}

<style>
  p { padding: 8px 16px; background: var(--warn-soft); color: var(--warn); font-size: 13px; }
</style>

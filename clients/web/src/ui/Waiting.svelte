<script lang="ts">
  import Spinner from './Spinner.svelte';

  let { text }: { text: string } = $props();
</script>

<div class="row muted" role="status"><Spinner />{text}</div>

<style>
  /* A wait that is over at once is never seen. */
  div { flex: 1; justify-content: center; padding: 48px 16px; animation: appear var(--motion) 200ms backwards; }
</style>

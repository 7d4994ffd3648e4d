<script lang="ts">
  let { text, retry }: { text: string; retry: () => unknown } = $props();
</script>

<div class="problem row" role="alert"><span class="grow">{text}</span><button onclick={retry}>Try again</button></div>

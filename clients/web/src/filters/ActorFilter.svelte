<script lang="ts">
  import { useRelay } from '../state/relay.svelte.ts';
  import TextFilter from './TextFilter.svelte';

  let { label }: { label: string } = $props();
  const relay = useRelay();
</script>

<TextFilter {label} name="actor" suggestions={[...relay.users.items, ...relay.agents.items].map(({ name }) => name)} />

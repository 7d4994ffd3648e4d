<script lang="ts">
  import { href } from '../address.ts';
  import Page from '../frame/Page.svelte';
  import Empty from '../ui/Empty.svelte';
</script>

<Page title="Not found">
  <Empty icon="find" title="There is no page at this address"><a class="button" href={href('/')}>All sessions</a></Empty>
</Page>

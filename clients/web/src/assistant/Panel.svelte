<script lang="ts">
  import type { Workspace } from '@ptyline/protocol';
  import ChatView from './ChatView.svelte';

  let { workspace, session }: { workspace: Workspace; session: string | undefined } = $props();
</script>

{#key session}<ChatView {workspace} {session} />{/key}

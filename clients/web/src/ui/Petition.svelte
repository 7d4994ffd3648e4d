<script lang="ts">
  import type { Actor } from '@ptyline/protocol';
  import type { Snippet } from 'svelte';
  import Avatar from './Avatar.svelte';
  import Steady from './Steady.svelte';

  /** Who asks for what, and the buttons that answer. */
  let { from, children, answers }: { from: Actor; children: Snippet; answers: Snippet } = $props();
</script>

<!-- It never takes the focus: the person may be typing, and Enter must not answer it. -->
<div class="petition" role="alert">
  <div class="row who">
    <Avatar name={from.name} kind={from.kind} />
    <div>{@render children()}</div>
  </div>
  <Steady><div class="row answers">{@render answers()}</div></Steady>
</div>

<style>
  .petition { display: flex; flex-wrap: wrap; align-items: center; justify-content: end; gap: 10px 18px; padding: 10px 10px 10px 12px; }
  .who { flex: 1 1 auto; overflow-wrap: anywhere; }
  .answers { gap: 6px; }
</style>

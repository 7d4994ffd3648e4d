<script lang="ts">
  import type { Snippet } from 'svelte';

  let { title, onclose, children }: { title: string; onclose: () => void; children: Snippet<[close: () => void]> } = $props();
  const heading = $props.id();
  let dialog = $state<HTMLDialogElement>();

  $effect(() => dialog?.showModal());
</script>

<!-- Closing goes through the element, which gives the focus back to where it was. -->
<dialog class="floating" aria-labelledby={heading} bind:this={dialog} {onclose}>
  <h2 id={heading}>{title}</h2>
  {@render children(() => dialog?.close())}
</dialog>

<style>
  dialog { width: 460px; max-width: calc(100vw - 24px); margin-top: 14vh; max-height: 82vh; padding: 20px; border-radius: 10px; color: inherit; }
  dialog::backdrop { background: #0008; }
  h2 { margin-bottom: 14px; font-size: 16px; overflow-wrap: anywhere; }
</style>

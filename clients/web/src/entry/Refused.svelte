<script lang="ts">
  import { toPtylineError } from '@ptyline/protocol';
  import { router } from '../state/router.svelte.ts';
  import Door from './Door.svelte';

  let { title, error, back = '/', label = 'Go to sign in' }: { title: string; error: unknown; back?: string; label?: string } = $props();
</script>

<Door {title}>
  <p class="problem" role="alert">{toPtylineError(error).message}</p>
  <button onclick={() => router.replace(back)}>{label}</button>
</Door>

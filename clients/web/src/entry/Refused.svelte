<script lang="ts">
  import { toPtylineError } from '@ptyline/protocol';
  import type { Snippet } from 'svelte';
  import { router } from '../state/router.svelte.ts';
  import Door from './Door.svelte';

  let { title, error, back = '/', label = 'Go to sign in', children }: { title: string; error: unknown; back?: string; label?: string; children?: Snippet } = $props();
</script>

<Door {title}>
  <p class="problem" role="alert">{toPtylineError(error).message}</p>
  {@render children?.()}
  <button onclick={() => router.replace(back)}>{label}</button>
</Door>

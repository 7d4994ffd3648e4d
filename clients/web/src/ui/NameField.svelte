<script lang="ts">
  import { LIMITS } from '@ptyline/protocol';
  import type { HTMLInputAttributes } from 'svelte/elements';

  let { value = $bindable(), label = 'Name', ...rest }: { value: string; label?: string } & HTMLInputAttributes = $props();
</script>

<label>
  {label}
  <input bind:value required maxlength={LIMITS.nameLength} autocomplete="off" autocapitalize="none" spellcheck="false" {...rest} />
</label>

<script lang="ts">
  import { LIMITS } from '@ptyline/protocol';

  let { value = $bindable() }: { value: string } = $props();
  const { min, max } = LIMITS.passwordLength;
  let repeated = $state('');
</script>

<label>
  New password
  <input type="password" bind:value required minlength={min} maxlength={max} autocomplete="new-password" placeholder="At least {min} characters" />
</label>
<label>
  Repeat it
  <input
    type="password" bind:value={repeated} required autocomplete="new-password"
    {@attach (input) => input.setCustomValidity(repeated === value ? '' : 'The two passwords differ.')}
  />
</label>

<script lang="ts">
  import { account } from '../state/account.svelte.ts';
  import { Attempt } from '../state/attempt.svelte.ts';
  import NameField from '../ui/NameField.svelte';
  import Door from './Door.svelte';

  let { reason }: { reason: string | null } = $props();
  const attempt = new Attempt();
  const problem = $derived(attempt.error ?? reason);
  let name = $state('');
  let password = $state('');

  function onsubmit(event: SubmitEvent): void {
    event.preventDefault();
    void attempt.run(() => account.signIn(name.trim(), password));
  }
</script>

<Door title="Sign in">
  {#if problem}<p class="problem" role="alert">{problem}</p>{/if}
  <form class="stack" {onsubmit}>
    <NameField bind:value={name} autocomplete="username" autofocus />
    <label>Password <input type="password" bind:value={password} required autocomplete="current-password" /></label>
    <button class="primary" disabled={attempt.busy}>Sign in</button>
  </form>
  <p class="hint">No password? Open the link that <code>ptyline up</code> printed, or ask an admin of this relay for an invitation.</p>
</Door>

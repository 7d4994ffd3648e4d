<script lang="ts">
  import { Attempt } from '../state/attempt.svelte.ts';
  import { useRelay } from '../state/relay.svelte.ts';
  import type { Push } from './push.svelte.ts';

  let { push, onchange }: { push: Push; onchange: () => Promise<void> } = $props();
  const relay = useRelay();
  const attempt = new Attempt();
</script>

<li class="stack">
  <div class="row">
    <div class="grow">
      <span class="name">This device</span>
      <p class="hint">
        {#if push.obstacle === 'insecure'}Browsers allow push only over https. Serve the relay with TLS, and open it by that address.
        {:else if push.obstacle === 'uninstalled'}On an iPhone or iPad, push needs the installed app and iOS 16.4 or later. Tap Share, then Add to Home Screen, open ptyline from there and sign in.
        {:else if push.obstacle === 'unsupported'}This browser has no push, or has none in a private window. A webhook works anywhere.
        {:else if push.obstacle === 'blocked'}Notifications are blocked for this site. Allow them in the browser's or the system's settings.
        {:else}Be told of approvals, requests for control and more, even while ptyline is closed.{/if}
      </p>
    </div>
    {#if !push.obstacle}
      <button class="primary" disabled={!relay.online || attempt.busy} onclick={() => attempt.run(() => push.turnOn().then(onchange))}>Turn on</button>
    {/if}
  </div>
  {#if attempt.error}<p class="problem" role="alert">{attempt.error}</p>{/if}
</li>

<style>
  li { gap: 10px; padding: 12px 16px; }
  .row { gap: 16px; }
</style>

<script lang="ts">
  import { toPtylineError, type Output } from '@ptyline/protocol';
  import { now } from '../state/clock.ts';
  import { useRelay } from '../state/relay.svelte.ts';
  import Copyable from '../ui/Copyable.svelte';
  import Dialog from '../ui/Dialog.svelte';
  import Problem from '../ui/Problem.svelte';
  import QrCode from '../ui/QrCode.svelte';
  import Waiting from '../ui/Waiting.svelte';

  /** `arrived` names a device that has signed in since the dialog opened. */
  let { arrived, onclose }: { arrived: string | undefined; onclose: () => void } = $props();
  const relay = useRelay();
  /** Timed from here, since this browser's clock may not be the relay's. */
  const LIFETIME = 5 * 60_000;

  const make = async (): Promise<Output<'auth.link'> & { until: number }> => ({
    until: Date.now() + LIFETIME,
    ...(await relay.client.call('auth.link', { phone: true })),
  });
  let making = $state.raw(make());
  const again = (): unknown => (making = make());
</script>

<Dialog title="Sign in a phone" {onclose}>
  {#snippet children(close)}
    <div class="stack">
      {#if arrived}
        <p role="status"><span class="name">{arrived}</span> is signed in.</p>
      {:else}
        {#await making}
          <Waiting text="Making a code…" />
        {:then { link, name, warning, until }}
          {#if now() > until}
            <Problem text="The code has expired." retry={again} />
          {:else}
            {#if warning}<p class="caution" role="alert">{warning}</p>{/if}
            <QrCode text={link} label="QR code of the link" />
            <p>Whoever scans this is signed in as <span class="name">{name}</span>. It works once, for 5 minutes.</p>
            <Copyable what="link" text={link} />
          {/if}
        {:catch error}
          <Problem text={toPtylineError(error).message} retry={again} />
        {/await}
      {/if}
      <button onclick={close}>Done</button>
    </div>
  {/snippet}
</Dialog>

<style>
  button { justify-self: end; }
</style>

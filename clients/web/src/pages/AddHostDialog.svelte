<script lang="ts">
  import { shellWords, type Output } from '@ptyline/protocol';
  import { useRelay } from '../state/relay.svelte.ts';
  import Copyable from '../ui/Copyable.svelte';
  import Dot from '../ui/Dot.svelte';
  import FormDialog from '../ui/FormDialog.svelte';
  import Moment from '../ui/Moment.svelte';
  import NameField from '../ui/NameField.svelte';
  import Spinner from '../ui/Spinner.svelte';

  let { onclose }: { onclose: () => void } = $props();
  const relay = useRelay();
  let name = $state('');
  let enrolment = $state.raw<Output<'host.enroll'>>();
  const joined = $derived(relay.hosts.items.some((host) => host.name === name && host.owner === relay.me.name && host.online));
</script>

<FormDialog title="Add a host" verb="Get the command" action={async () => (enrolment = await relay.client.call('host.enroll', { name }))} {onclose}>
  <NameField bind:value={name} placeholder="build-server" />

  {#snippet result()}
    {#if enrolment}
      <p>Run this on the machine, as the user whose shells you want:</p>
      <Copyable what="command" text={shellWords(['ptyline', 'host', '--url', enrolment.url, '--code', enrolment.code])} />
      <p class="hint">The code works once, and expires <Moment time={enrolment.expiresAt} />.</p>
      <div class="row" role="status">
        {#if joined}<Dot tone="good" />{name} is online.{:else}<Spinner />Waiting for {name}…{/if}
      </div>
    {/if}
  {/snippet}
</FormDialog>

<script lang="ts">
  import type { Destination } from '@ptyline/protocol';
  import Page from '../frame/Page.svelte';
  import { Listing } from '../state/listing.svelte.ts';
  import { useRelay } from '../state/relay.svelte.ts';
  import Copyable from '../ui/Copyable.svelte';
  import Empty from '../ui/Empty.svelte';
  import Icon from '../ui/Icon.svelte';
  import DestinationRow from './DestinationRow.svelte';
  import { Push } from './push.svelte.ts';
  import ThisDevice from './ThisDevice.svelte';
  import WebhookDialog from './WebhookDialog.svelte';

  /** The relay does not announce a delivery's result. */
  const REFRESH_MS = 10_000;

  const relay = useRelay();
  const push = new Push(relay.client);
  const list = new Listing<Destination>(() => relay.client.call('notification.list', {}));
  const devices = $derived(list.items.filter(({ type }) => type === 'push').toSorted((a, b) => Number(b.current) - Number(a.current)));
  const webhooks = $derived(list.items.filter(({ type }) => type !== 'push'));
  const onchange = (): Promise<void> => list.refresh();
  let adding = $state(false);

  $effect(() => {
    if (!relay.online) return;
    void onchange();
    const timer = setInterval(() => document.hidden || onchange(), REFRESH_MS);
    return () => clearInterval(timer);
  });
</script>

<svelte:window onfocus={() => push.lookAgain()} />

{#snippet rows(destinations: Destination[])}
  {#each destinations as destination (destination.id)}
    {const { id, current } = $derived(destination)}
    <DestinationRow {destination} {onchange} remove={() => (current ? push.turnOff(id) : relay.client.call('notification.remove', { id }))} />
  {/each}
{/snippet}

<Page title="Notifications" needs={[list]}>
  {#snippet actions()}
    <button disabled={!relay.online} onclick={() => (adding = true)}><Icon name="plus" />New webhook</button>
  {/snippet}

  <section>
    <h2>Devices</h2>
    <ul class="card">
      {#if !devices[0]?.current || push.obstacle === 'blocked'}<ThisDevice {push} {onchange} />{/if}
      {@render rows(devices)}
    </ul>
    <p class="hint">Signing a device out ends its notifications.{push.obstacle === 'uninstalled' ? '' : ' On an iPhone or iPad, add ptyline to the Home Screen first, and turn them on there.'}</p>
  </section>
  <section>
    <h2>Webhooks</h2>
    {#if webhooks.length > 0}
      <ul class="card">{@render rows(webhooks)}</ul>
    {:else}
      <div class="card">
        <Empty icon="bell" title="No webhooks yet">
          <p>A webhook posts notifications to Slack, or to a server of your own.</p>
          <Copyable what="command" text="ptyline webhook add URL" />
        </Empty>
      </div>
    {/if}
  </section>
  <section>
    <h2>From a script</h2>
    <Copyable what="example" text="make; ptyline notify 'make has ended'" />
  </section>
</Page>

{#if adding}<WebhookDialog onclose={() => ((adding = false), onchange())} />{/if}

<style>
  section { display: grid; grid-template-columns: minmax(0, 1fr); gap: 8px; }
</style>

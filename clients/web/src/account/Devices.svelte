<script lang="ts">
  import type { Output } from '@ptyline/protocol';
  import { useRelay } from '../state/relay.svelte.ts';
  import FormDialog from '../ui/FormDialog.svelte';
  import Moment from '../ui/Moment.svelte';
  import Problem from '../ui/Problem.svelte';
  import Table from '../ui/Table.svelte';
  import Waiting from '../ui/Waiting.svelte';
  import { counted } from '../wording.ts';
  import { aboutAccount } from './answer.svelte.ts';
  import PhoneDialog from './PhoneDialog.svelte';

  const relay = useRelay();
  const devices = aboutAccount(relay, () => relay.client.call('device.list', {}));
  const others = $derived(devices.value?.filter(({ current }) => !current) ?? []);
  let leaving = $state.raw<Output<'device.list'>[number] | 'others' | null>(null);
  /** While a QR code is shown: the ids of the devices that were there before it. */
  let before = $state.raw<string[] | null>(null);
  const onclose = (): unknown => (leaving = null);
</script>

<section class="stack">
  <header class="row">
    <h2 class="grow">Devices</h2>
    {#if others.length > 0}<button disabled={!relay.online} onclick={() => (leaving = 'others')}>Sign out the others</button>{/if}
    <button class="primary" disabled={!relay.online || !devices.value} onclick={() => (before = others.map(({ id }) => id))}>Sign in a phone</button>
  </header>
  {#if devices.error}<Problem text={devices.error.message} retry={() => devices.refresh()} />{/if}
  {#if devices.value}
    <Table headings={['Device', 'Last used', 'Signed in']} actions>
      {#each devices.value as device (device.id)}
        <tr>
          <td><span class="name">{device.name}</span> {#if device.current}<span class="tag">this device</span>{/if}</td>
          <td class="muted">{#if device.online}now{:else}<Moment time={device.lastUsedAt} />{/if}</td>
          <td class="wide-only muted"><Moment time={device.createdAt} /></td>
          <td class="actions">
            {#if !device.current}<button class="plain danger" aria-label="Sign out {device.name}" disabled={!relay.online} onclick={() => (leaving = device)}>Sign out</button>{/if}
          </td>
        </tr>
      {/each}
    </Table>
  {:else if !devices.error}
    <Waiting text="Loading…" />
  {/if}
</section>

{#if before}<PhoneDialog arrived={others.find(({ id }) => !before?.includes(id))?.name} onclose={() => (before = null)} />{/if}
{#if leaving === 'others'}
  <FormDialog title="Sign out {counted(others.length, 'other device')}?" verb="Sign out" danger action={() => relay.client.call('device.signOutOthers', {})} {onclose}>
    <p>They are cut off at once, CLIs included. Your sessions run on, and your API tokens stay valid.</p>
  </FormDialog>
{:else if leaving}
  {const { id, name } = $derived(leaving)}
  <FormDialog title="Sign out {name}?" verb="Sign out" danger action={() => relay.client.call('device.signOut', { device: id })} {onclose}>
    <p>It is cut off at once. Your sessions run on.</p>
  </FormDialog>
{/if}

<style>
  section { gap: 8px; }
  header { flex-wrap: wrap; }
</style>

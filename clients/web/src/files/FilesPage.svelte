<script lang="ts">
  import { untrack } from 'svelte';
  import { href } from '../address.ts';
  import Bar from '../frame/Bar.svelte';
  import Offline from '../frame/Offline.svelte';
  import Page from '../frame/Page.svelte';
  import { followProfiles } from '../ssh/profiles.svelte.ts';
  import { useRelay } from '../state/relay.svelte.ts';
  import { router } from '../state/router.svelte.ts';
  import Empty from '../ui/Empty.svelte';
  import { describeTab } from '../wording.ts';
  import Browser from './Browser.svelte';
  import { Folder } from './folder.svelte.ts';
  import { mayReachHost } from './place.ts';

  /** The files of the host or profile with this id. The address has the directory, so that a reload stays in it. */
  let { id }: { id: string } = $props();
  const relay = useRelay();
  const profiles = followProfiles(relay);
  const name = $derived([...relay.hosts.items.filter((host) => mayReachHost(relay, host)), ...profiles.items].find((place) => place.id === id)?.name);
  const folder = $derived(name === undefined ? null : new Folder(relay.client, { name, ref: { place: id } }));

  $effect(() => void (folder && untrack(() => folder.open(router.param('path')))));
  $effect(() => void (folder?.path && router.setParam('path', folder.path)));
</script>

<svelte:head>{#if folder}<title>{describeTab(`Files of ${name}`, relay.waiting)}</title>{/if}</svelte:head>

{#if folder}
  <Bar><h1 class="grow clip">Files of {name}</h1></Bar>
  <Offline />
  {#key folder}<Browser {folder} />{/key}
{:else}
  <Page title="Files" needs={[relay.hosts, relay.workspaces, profiles]}>
    <Empty icon="folder" title="These files are not open to you">
      <p>Files are for the operators of a workspace that their host is open to.</p>
      <a class="button" href={href('/hosts')}>Your hosts</a>
    </Empty>
  </Page>
{/if}

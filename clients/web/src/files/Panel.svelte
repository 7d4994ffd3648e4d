<script lang="ts">
  import type { Workspace } from '@ptyline/protocol';
  import { href } from '../address.ts';
  import { followProfiles } from '../ssh/profiles.svelte.ts';
  import { useRelay } from '../state/relay.svelte.ts';
  import Empty from '../ui/Empty.svelte';
  import BesideShell from './BesideShell.svelte';
  import { filesPath } from './place.ts';

  let { workspace, session: id }: { workspace: Workspace; session: string | undefined } = $props();
  const relay = useRelay();
  const profiles = followProfiles(relay);
  const session = $derived(relay.sessions.items.find((each) => each.id === id));
  const places = $derived([...relay.hostsOpenTo(workspace), ...profiles.items.filter((profile) => profile.workspace === workspace.name)]);
</script>

{#if session}
  {#key session.id}<BesideShell {session} />{/key}
{:else}
  <Empty icon="folder" title="No terminal is open">
    <p>{places.length > 0 ? 'Open one to see its directory, or browse the files of:' : 'No host is open to this workspace.'}</p>
    <div class="row">{#each places as place (place.id)}<a class="button" href={href(filesPath(place))}>{place.name}</a>{/each}</div>
  </Empty>
{/if}

<style>
  div { flex-wrap: wrap; justify-content: center; color: var(--text); }
</style>

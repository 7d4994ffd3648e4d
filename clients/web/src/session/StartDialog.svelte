<script lang="ts">
  import { href, sessionPath } from '../address.ts';
  import { Listing } from '../state/listing.svelte.ts';
  import { useRelay } from '../state/relay.svelte.ts';
  import { router } from '../state/router.svelte.ts';
  import FormDialog from '../ui/FormDialog.svelte';
  import NameField from '../ui/NameField.svelte';
  import { describeWorkspace } from '../wording.ts';
  import { startSession } from './start.ts';

  let { onclose }: { onclose: () => void } = $props();
  const relay = useRelay();
  let name = $state('');
  let command = $state('');
  let cwd = $state('');
  let chosenWorkspace = $state<string>();
  let chosenHost = $state<string>();

  const places = $derived(relay.places.filter((place) => place.role !== 'observer' && relay.hostsOpenTo(place).length > 0));
  const workspace = $derived(places.find(({ id }) => id === chosenWorkspace) ?? places[0]);
  const hosts = $derived(workspace ? relay.hostsOpenTo(workspace) : []);
  const allProfiles = new Listing(() => relay.client.call('ssh.list', {}));
  void allProfiles.refresh();
  const profiles = $derived(allProfiles.items.filter((each) => each.open && each.workspace === workspace?.name));
  const profile = $derived(profiles.find(({ id }) => id === chosenHost));
  const host = $derived(hosts.find(({ id }) => id === chosenHost) ?? hosts.find(({ online }) => online) ?? hosts[0]);

  async function start(): Promise<void> {
    const session = await startSession(relay, {
      name: name.trim() || undefined,
      workspace: workspace?.id,
      ...(profile ? { ssh: profile.id } : { host: host?.id }),
      command: command.trim() ? ['sh', '-c', command] : [],
      cwd: cwd.trim() || undefined,
    });
    // The dialog goes first, or the terminal could not take the focus.
    onclose();
    router.go(sessionPath(session.id));
  }
</script>

<FormDialog title="New session" verb="Start" disabled={!(profile ?? host)?.online} action={start} {onclose}>
  {#if workspace}
    <NameField bind:value={name} required={false} placeholder="Optional" />
    <div class="pair">
      <label>
        Workspace
        <select bind:value={() => workspace.id, (id) => (chosenWorkspace = id)}>
          {#each places as place (place.id)}<option value={place.id}>{describeWorkspace(place.name, relay.me.name)}</option>{/each}
        </select>
      </label>
      <label>
        Host
        <select bind:value={() => (profile ?? host)?.id, (id) => (chosenHost = id)}>
          {#each hosts as { id, name, online } (id)}<option value={id} disabled={!online}>{name}{online ? '' : ' (offline)'}</option>{/each}
          {#if profiles.length > 0}
            <optgroup label="SSH servers">
              {#each profiles as { id, name, online } (id)}<option value={id} disabled={!online}>{name}{online ? '' : ' (host offline)'}</option>{/each}
            </optgroup>
          {/if}
        </select>
      </label>
    </div>
    <label>Command <input bind:value={command} placeholder="Your login shell" autocapitalize="none" spellcheck="false" /></label>
    <label>Directory <input bind:value={cwd} placeholder="The home directory" autocapitalize="none" spellcheck="false" /></label>
  {:else}
    <p>
      You have no host to start a session on. <a href={href('/hosts')} onclick={onclose}>Add a machine of yours</a>, or ask
      to be an operator in a workspace that has one.
    </p>
  {/if}
</FormDialog>

<style>
  .pair { display: grid; grid-template-columns: 1fr 1fr; gap: 12px; }
</style>

<script lang="ts">
  import { wasCutOff, type Workspace } from '@ptyline/protocol';
  import { untrack } from 'svelte';
  import { watchActivities, watchVitals } from '../glance/measures.ts';
  import Vitals from '../glance/Vitals.svelte';
  import { useRelay } from '../state/relay.svelte.ts';
  import Copyable from '../ui/Copyable.svelte';
  import Dot from '../ui/Dot.svelte';
  import Empty from '../ui/Empty.svelte';
  import { counted } from '../wording.ts';
  import PreviewCard from './PreviewCard.svelte';
  import { Previews } from './previews.svelte.ts';
  import type { Room, Spot } from './room.svelte.ts';

  let { room, workspace, pick, reopen }: { room: Room; workspace: Workspace; pick: (spot: Spot) => void; reopen: () => void } = $props();
  const relay = useRelay();
  const previews = new Previews(relay, untrack(() => workspace.id));
  const vitalsOf = watchVitals(relay);
  const activityOf = watchActivities(relay, () => room.sessions.map(({ id }) => id));
  const hosts = $derived(relay.hostsOpenTo(workspace));
  const cutOff = $derived(room.sessions.filter((session) => wasCutOff(session) && session.can.manage).length);
</script>

<div class="scroll">
  {#if hosts.length > 0}
    <ul class="hosts" aria-label="Hosts">
      {#each hosts as { id, name, online } (id)}
        {const vitals = $derived(vitalsOf(id))}
        <li class="row">
          <span class="row"><Dot tone={online ? 'good' : 'warn'} /><span class="name">{name}</span></span>
          {#if !online}<span class="hint">offline</span>{:else if vitals}<Vitals {vitals} />{/if}
        </li>
      {/each}
    </ul>
  {/if}
  {#if cutOff > 0}
    <div class="caution row" role="status">
      <span class="grow">{counted(cutOff, 'session')} {cutOff === 1 ? 'was' : 'were'} cut off, as by a reboot.</span>
      <button onclick={reopen}>Reopen…</button>
    </div>
  {/if}
  {#if room.sessions.length > 0}
    <ul class="cards" aria-label="Sessions">
      {#each room.sessions as session (session.id)}
        <PreviewCard {session} {previews} activity={activityOf(session.id)} open={() => room.show(session)} />
      {/each}
    </ul>
  {:else}
    <Empty icon="terminal" title="No sessions here yet">
      {#if workspace.role === 'observer'}
        <p>Sessions that this workspace's operators start will show here.</p>
      {:else if hosts.length > 0}
        <button class="primary" disabled={!relay.online} onclick={() => pick('tab')}>Start a shell</button>
        <p>Or from a terminal:</p>
        <Copyable what="command" text={workspace.private ? 'ptyline new' : `ptyline new --workspace ${workspace.name}`} />
      {:else}
        <p>Sessions run on hosts, and this workspace has none. A host's owner adds one with:</p>
        <Copyable what="command" text={workspace.private ? 'ptyline host enroll --name NAME' : `ptyline workspace allow-host ${workspace.name} HOST`} />
      {/if}
    </Empty>
  {/if}
</div>

<style>
  .scroll { display: flex; flex: 1; flex-direction: column; gap: 16px; padding: 16px; overflow-y: auto; }
  .hosts { display: flex; flex-wrap: wrap; gap: 10px 40px; }
  .hosts li { flex-wrap: wrap; gap: 6px 16px; min-height: 22px; }
  .cards { display: grid; grid-template-columns: repeat(auto-fill, minmax(min(310px, 100%), 1fr)); gap: 14px; }
</style>

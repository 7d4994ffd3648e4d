<script lang="ts">
  import { href, sessionPath } from '../address.ts';
  import Page from '../frame/Page.svelte';
  import Activity from '../glance/Activity.svelte';
  import Failure from '../glance/Failure.svelte';
  import { watchActivities } from '../glance/measures.ts';
  import { roomPath } from '../room/path.ts';
  import Running from '../session/Running.svelte';
  import StartDialog from '../session/StartDialog.svelte';
  import { useRelay } from '../state/relay.svelte.ts';
  import Avatar from '../ui/Avatar.svelte';
  import Copyable from '../ui/Copyable.svelte';
  import Dot from '../ui/Dot.svelte';
  import Empty from '../ui/Empty.svelte';
  import Icon from '../ui/Icon.svelte';
  import Moment from '../ui/Moment.svelte';
  import Table from '../ui/Table.svelte';
  import { describePlace, describeState, describeWorkspace } from '../wording.ts';

  const relay = useRelay();
  const activityOf = watchActivities(relay);
  let starting = $state(false);
</script>

<Page title="Sessions" needs={[relay.sessions, relay.workspaces, relay.hosts]}>
  {#snippet actions()}
    <button class="primary" disabled={!relay.online} onclick={() => (starting = true)}><Icon name="plus" />New session</button>
  {/snippet}

  {#each relay.sessionsByWorkspace as { workspace, sessions } (workspace)}
    <section>
      <div class="row heading">
        <h2 class="grow">{describeWorkspace(workspace, relay.me.name)}</h2>
        <a class="button" href={href(roomPath(workspace))}><Icon name="workspace" />Open the room</a>
      </div>
      <Table headings={['Session', 'Host', 'State', 'Control', 'Started']} widths={[32, 13, 17, 18, 20]}>
        {#each sessions as session (session.id)}
          {const { text, tone } = $derived(describeState(session))}
          {const waiting = $derived(relay.waitingIn(session))}
          {const activity = $derived(activityOf(session.id))}
          <tr>
            <td class="session line">
              <a class="name" href={href(sessionPath(session.id))}>{session.name}</a>
              {#if waiting > 0}<span class="tag asking">{waiting} waiting</span>{/if}
              {#if activity}<Activity {activity} program={!session.running} />{/if}
              <Running {session} />
              {#if activity?.failure}<Failure failure={activity.failure} />{/if}
            </td>
            <td class="wide-only">{describePlace(session)}</td>
            <td><span class="row"><Dot {tone} />{text}</span></td>
            <td>
              {#if session.alive && session.controller}
                {const { name, kind, lentBy } = $derived(session.controller)}
                <span class="row">
                  <Avatar {name} {kind} />
                  <span class="clip">{name}{#if lentBy}<span class="hint lender clip">lent by {lentBy.name}</span>{/if}</span>
                </span>
              {:else}
                <span class="muted wide-only">nobody</span>
              {/if}
            </td>
            <td class="wide-only muted"><Moment time={session.createdAt} /> by {session.owner}</td>
          </tr>
        {/each}
      </Table>
    </section>
  {:else}
    <Empty icon="terminal" title="No sessions yet">
      {#if relay.hosts.items.length > 0}
        <p>A session keeps running when you close the window. Start one here, or from a terminal:</p>
        <Copyable what="command" text="ptyline new" />
      {:else}
        <p>Sessions run on hosts, and you have none yet. Sessions that others share with you will show here too.</p>
        <a class="button" href={href('/hosts')}>Add a host</a>
      {/if}
    </Empty>
  {/each}
</Page>

{#if starting}<StartDialog onclose={() => (starting = false)} />{/if}

<style>
  .heading { margin-bottom: 8px; }
  h2 { overflow-wrap: anywhere; }
  tr { position: relative; transition: background var(--motion); }
  .session { font-size: 12px; }
  .session a { font-size: 14px; }
  tr:hover { background: var(--panel); }
  .lender { display: block; font-size: 12px; }
  /* The whole row is the link. */
  td a::after { content: ''; position: absolute; inset: 0; }
</style>

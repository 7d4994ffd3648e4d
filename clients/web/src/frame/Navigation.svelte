<script lang="ts">
  import { href, sessionPath } from '../address.ts';
  import { palette } from '../palette/palette.svelte.ts';
  import { roomPath } from '../room/path.ts';
  import { useRelay } from '../state/relay.svelte.ts';
  import { router } from '../state/router.svelte.ts';
  import { describeShortcut } from '../terminal/shortcuts.ts';
  import Avatar from '../ui/Avatar.svelte';
  import Brand from '../ui/Brand.svelte';
  import Dot from '../ui/Dot.svelte';
  import Icon from '../ui/Icon.svelte';
  import { describeState, describeWorkspace } from '../wording.ts';
  import { PAGES } from './pages.ts';
  import { sidebar } from './sidebar.svelte.ts';

  const relay = useRelay();
  const groups = $derived(relay.sessionsByWorkspace);
  const filled = $derived(groups.length > 0);
  const link = (path: string) => ({ href: href(path), 'aria-current': router.place.path === path ? ('page' as const) : undefined });

  /** Scrolls a list to where the person is. `scrollIntoView` would also move the place from which Tab starts. */
  function showCurrent(list: HTMLElement): void {
    void [router.place.path, filled, sidebar.shown];
    const [item, box] = [list.querySelector('[aria-current]')?.getBoundingClientRect(), list.getBoundingClientRect()];
    if (item && (item.top < box.top || item.bottom > box.bottom)) list.scrollTop += (item.top + item.bottom - box.top - box.bottom) / 2;
  }
</script>

<nav aria-label="Main">
  <header class="row">
    <a class="grow" href={href('/')}><Brand /></a>
    <button class="plain square" aria-label="Command palette" title="Command palette ({describeShortcut('palette')})" onclick={() => (palette.showing = 'commands')}><Icon name="keyboard" /></button>
    <button class="plain square" aria-label="New session" title="New session" onclick={() => (palette.showing = 'start')}><Icon name="plus" /></button>
  </header>

  <div class="sessions" {@attach showCurrent}>
    {#each groups as { workspace, sessions } (workspace)}
      <h2><a class="item room" title="Open the room" {...link(roomPath(workspace))}><span class="grow clip">{describeWorkspace(workspace, relay.me.name)}</span><Icon name="workspace" size={13} /></a></h2>
      {#each sessions as session (session.id)}
        {const { text, tone } = $derived(describeState(session))}
        {const waiting = $derived(relay.waitingIn(session))}
        <a class="item" {...link(sessionPath(session.id))}>
          <span class="mark"><Dot tone={relay.online ? tone : 'quiet'} label={relay.online ? text : 'state unknown'} /></span>
          <span class="grow clip">{session.name}</span>
          {#if session.alive && session.controller?.kind === 'agent'}
            <span class="mark muted" role="img" aria-label="{session.controller.name} has control" title="{session.controller.name} has control"><Icon name="agent" /></span>
          {/if}
          {#if waiting > 0}
            <span class="tag asking">{waiting} waiting</span>
          {:else}
            <small class="clip">{session.ssh?.name ?? session.host}</small>
          {/if}
        </a>
      {/each}
    {:else}
      {#if relay.sessions.loaded}<p class="hint">No sessions yet.</p>{/if}
    {/each}
  </div>

  <div class="pages listed" {@attach showCurrent}>
    {#each PAGES.filter(({ unlisted }) => !unlisted) as { path, label, icon } (path)}
      <a class="item" {...link(path)}>
        <Icon name={icon} /><span class="grow">{label}</span>
        {#if path === '/approvals' && relay.waiting > 0}<span class="tag count">{relay.waiting}</span>{/if}
      </a>
    {/each}
  </div>
  <div class="pages">
    <a class="item account" {...link('/account')}>
      <Avatar name={relay.me.name} />
      <span class="unseen">Account of</span>
      <span class="grow clip">{relay.me.name}</span>
      {#if !relay.me.hasPassword && !relay.me.sso}<small>Set a password</small>{/if}
    </a>
  </div>
</nav>

<style>
  nav { display: flex; flex-direction: column; height: 100%; overflow-y: auto; }
  header { flex: none; gap: 2px; height: var(--bar); padding: 0 8px 0 14px; }
  .sessions { flex: 1 1 auto; min-height: 110px; padding: 0 8px 8px; overflow-y: auto; }
  h2, p { margin-top: 6px; color: var(--muted); font-size: 12px; }
  p { padding: 6px 8px; }
  .pages { padding: 8px; border-top: 1px solid var(--border); }
  /* Sessions take their room first. The half row that is left showing says that there are more pages. */
  .listed { flex-shrink: 10000; min-height: calc(5.5 * var(--control) + 9px); overflow-y: auto; }
  .pages .item { color: var(--muted); }
  .item { display: flex; align-items: center; gap: 9px; height: var(--control); padding: 0 8px; border-radius: var(--radius); outline-offset: -2px; transition: background var(--motion); }
  .item:hover, .item[aria-current] { background: var(--hover); color: var(--text); }
  .item[aria-current] { font-weight: 600; }
  .pages .account { position: relative; height: 36px; padding-left: 4px; color: var(--text); }
  .mark { display: grid; place-items: center; width: 16px; }
  small { flex: none; color: var(--muted); font-size: 12px; font-weight: 400; }
  .count { background: var(--accent); color: var(--on-accent); font-weight: 600; }
</style>

<script lang="ts">
  import { sessionPath } from '../address.ts';
  import { PAGES } from '../frame/pages.ts';
  import { sidebar } from '../frame/sidebar.svelte.ts';
  import { roomPath } from '../room/path.ts';
  import StartDialog from '../session/StartDialog.svelte';
  import { useRelay } from '../state/relay.svelte.ts';
  import { router } from '../state/router.svelte.ts';
  import { theme, THEME_CHOICES } from '../state/theme.svelte.ts';
  import { describeWorkspace } from '../wording.ts';
  import type { Choice } from './choices.ts';
  import Chooser from './Chooser.svelte';
  import { palette } from './palette.svelte.ts';
  import Shortcuts from './Shortcuts.svelte';

  const relay = useRelay();
  const named = (workspace: string | null): string => describeWorkspace(workspace, relay.me.name);
  /** A dialog says that it has closed only after the next may have opened. */
  const closing = (which: typeof palette.showing) => (): void => {
    if (palette.showing === which) palette.showing = null;
  };

  const choices = $derived<Choice[]>([
    ...relay.sessionsByWorkspace.flatMap(({ sessions }) => sessions).map((session): Choice => ({
      label: session.name,
      icon: 'terminal',
      detail: `${named(session.workspace)} · ${session.host}`,
      run: () => palette.offers.some(({ open }) => open?.(session)) || router.go(sessionPath(session.id)),
    })),
    ...relay.places.map(({ name }): Choice => ({ label: named(name), icon: 'workspace', detail: 'room', run: () => router.go(roomPath(name)) })),
    { label: 'New session…', icon: 'plus', run: () => (palette.showing = 'start') },
    ...palette.offers.flatMap(({ actions }) => actions()),
    ...PAGES.map(({ label, icon, path }) => ({ label, icon, detail: 'page', run: () => router.go(path) })),
    { label: sidebar.shown ? 'Hide the sidebar' : 'Show the sidebar', icon: 'sidebar', run: () => sidebar.toggle() },
    ...THEME_CHOICES.filter((choice) => choice !== theme.choice).map((choice) => ({ label: `Use the ${choice} theme`, run: () => theme.choose(choice) })),
    { label: 'Keyboard shortcuts', icon: 'keyboard', run: () => (palette.showing = 'shortcuts') },
  ]);
</script>

{#if palette.showing === 'commands'}
  <Chooser title="Command palette" placeholder="A session, workspace, page or action" {choices} onclose={closing('commands')} />
{:else if palette.showing === 'shortcuts'}
  <Shortcuts onclose={closing('shortcuts')} />
{:else if palette.showing === 'start'}
  <StartDialog onclose={closing('start')} />
{/if}

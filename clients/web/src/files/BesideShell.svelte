<script lang="ts">
  import type { Session } from '@ptyline/protocol';
  import { untrack } from 'svelte';
  import { useRelay } from '../state/relay.svelte.ts';
  import Browser from './Browser.svelte';
  import { Folder } from './folder.svelte.ts';
  import { placeOf, whereabouts } from './place.ts';

  /** A session's files. They follow its shell's directory for as long as the person has not gone elsewhere. */
  let { session }: { session: Session } = $props();
  const relay = useRelay();
  const folder = new Folder(relay.client, untrack(() => placeOf(session)));
  const cwd = $derived(session.shell?.cwd);
  const online = $derived(session.online);
  let followed = '';

  async function toShell(): Promise<void> {
    await folder.open(cwd ?? (await whereabouts(relay, session).then(({ directory }) => directory, () => session.cwd)));
    followed = folder.path;
  }

  $effect(() => {
    void [cwd, online];
    untrack(() => (folder.path === followed || folder.loading) && folder.previewed === null && void toShell());
  });
</script>

<Browser {folder} {toShell} />

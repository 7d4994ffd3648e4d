<script lang="ts">
  import type { Workspace } from '@ptyline/protocol';
  import type { ComponentProps, Snippet } from 'svelte';
  import { href } from '../address.ts';
  import Page from '../frame/Page.svelte';
  import { useRelay } from '../state/relay.svelte.ts';
  import Empty from '../ui/Empty.svelte';
  import { nameIn } from './path.ts';

  interface Props {
    /** The workspace's name, as the address has it. */
    id: string;
    /** While there is no workspace to show. By default its name. */
    title?: string;
    /** What else must have loaded. */
    needs?: ComponentProps<typeof Page>['needs'];
    children: Snippet<[Workspace]>;
  }

  let { id, title, needs = [], children }: Props = $props();
  const relay = useRelay();
  const name = $derived(nameIn(id));
  const wanted = $derived(name.toLowerCase());
  const workspace = $derived(relay.places.find((place) => place.name.toLowerCase() === wanted || place.id === name || (place.private && wanted === 'private')));
</script>

{#if workspace && needs.every(({ loaded }) => loaded)}
  {#key workspace.id}{@render children(workspace)}{/key}
{:else}
  <Page title={title ?? name} needs={[relay.workspaces, ...needs]}>
    <Empty icon="workspace" title="No such workspace">
      <p>You are not a member of a workspace named {name}. One of its admins can add you.</p>
      <a class="button" href={href('/workspaces')}>Your workspaces</a>
    </Empty>
  </Page>
{/if}

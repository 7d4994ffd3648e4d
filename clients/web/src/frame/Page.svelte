<script lang="ts">
  import type { Snippet } from 'svelte';
  import { useRelay } from '../state/relay.svelte.ts';
  import Problem from '../ui/Problem.svelte';
  import Waiting from '../ui/Waiting.svelte';
  import { describeTab } from '../wording.ts';
  import Bar from './Bar.svelte';
  import Offline from './Offline.svelte';

  interface Props {
    title: string;
    /** The lists that must be there before the page can be drawn. */
    needs?: { loaded: boolean; error: string | null; refresh(): Promise<void> }[];
    actions?: Snippet;
    children: Snippet;
  }

  let { title, needs = [], actions, children }: Props = $props();
  const relay = useRelay();
  const failed = $derived(needs.find(({ error }) => error));
</script>

<svelte:head><title>{describeTab(title, relay.waiting)}</title></svelte:head>

<Bar>
  <h1 class="grow clip">{title}</h1>
  {@render actions?.()}
</Bar>
<Offline />
<div class="scroll">
  <div class="content stack">
    {#if failed?.error}<Problem text={failed.error} retry={() => failed.refresh()} />{/if}
    {#if needs.every(({ loaded }) => loaded)}
      {@render children()}
    {:else if !failed}
      <Waiting text="Loading…" />
    {/if}
  </div>
</div>

<style>
  .scroll { flex: 1; overflow-y: auto; }
  .content { gap: 18px; max-width: 1080px; margin: 0 auto; padding: 24px; }
  @media (max-width: 760px) {
    .content { padding: 14px 12px; }
  }
</style>

<script lang="ts">
  import type { Actor } from '@ptyline/protocol';
  import Icon from './Icon.svelte';

  let { name, kind = 'user', active = false }: { name: string; kind?: Actor['kind']; active?: boolean } = $props();
</script>

<!-- People are round, agents are square and guests have a broken outline, so that they differ at a glance. -->
<span class={{ active, agent: kind === 'agent', guest: kind === 'guest' }} aria-hidden="true" data-initial={kind === 'agent' ? undefined : [...name][0]}>
  {#if kind === 'agent'}<Icon name="agent" size={14} />{/if}
</span>

<style>
  span {
    display: grid; flex: none; place-items: center; width: 24px; height: 24px;
    border: 1px solid var(--border-strong); border-radius: 50%;
    background: var(--hover); color: var(--text); font: 600 11px/1 var(--sans); text-transform: uppercase;
  }
  /* As text, it would count as the visible label of a button that holds it. */
  [data-initial]::before { content: attr(data-initial); }
  .agent { border-radius: 5px; }
  .guest { border-style: dashed; border-color: var(--muted); background: none; }
  .active { border-color: var(--accent); background: var(--accent-soft); color: var(--accent); }
</style>

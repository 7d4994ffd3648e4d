<script lang="ts">
  import type { Snippet } from 'svelte';

  interface Props {
    headings: string[];
    /** Each row ends in a cell of the class `actions`. */
    actions?: boolean;
    /** In percent, for tables that must line up with each other. */
    widths?: number[];
    /** The rows. On a phone their cells flow, without headings; one of the class `line` takes a line to itself. */
    children: Snippet;
  }

  let { headings, actions = false, widths, children }: Props = $props();
</script>

<div class="card">
  <table class={{ fixed: widths }}>
    <thead>
      <tr>
        {#each headings as heading, index (heading)}<th style:width={widths && `${widths[index]}%`}>{heading}</th>{/each}
        {#if actions}<th><span class="unseen">Actions</span></th>{/if}
      </tr>
    </thead>
    <tbody>{@render children()}</tbody>
  </table>
</div>

<style>
  table { width: 100%; border-collapse: collapse; }
  .fixed { table-layout: fixed; }
  th { padding: 8px 14px; background: var(--panel); color: var(--muted); font-size: 12px; font-weight: 500; text-align: left; white-space: nowrap; }
  tbody :global(td) { height: 47px; padding: 8px 14px; border-top: 1px solid var(--border); overflow-wrap: break-word; }
  tbody :global(.actions) { width: 1%; padding-right: 8px; text-align: right; white-space: nowrap; }

  @media (max-width: 760px) {
    thead { display: none; }
    table, tbody { display: block; }
    tbody :global(tr) { display: flex; flex-wrap: wrap; align-items: center; align-content: center; gap: 4px 12px; min-height: 47px; padding: 8px 12px; }
    tbody :global(tr + tr) { border-top: 1px solid var(--border); }
    tbody :global(td) { min-width: 0; height: auto; padding: 0; border: 0; }
    tbody :global(td:empty) { display: none; }
    tbody :global(.line) { flex-basis: 100%; }
    tbody :global(.actions) { width: auto; margin-left: auto; padding: 0; }
  }
</style>

<script lang="ts">
  import type { AuditRow } from '@ptyline/protocol';
  import { printable } from '@ptyline/terminal';
  import { href, reviewPath } from '../address.ts';
  import Stamp from '../ui/Stamp.svelte';
  import Table from '../ui/Table.svelte';
  import { ACTIONS } from './audit-actions.ts';

  let { rows }: { rows: AuditRow[] } = $props();

  const momentOf = ({ details: { cursor } }: AuditRow) => ({ cursor: typeof cursor === 'number' ? cursor : undefined });
  const placeOf = ({ session, host, workspace }: AuditRow): string => [session ?? host, workspace].filter(Boolean).join(' in ');
  const detailsOf = ({ details }: AuditRow): [string, string][] => Object.entries(details)
    .filter(([key]) => key !== 'cursor')
    .filter(([, value]) => value !== null && value !== '')
    .map(([key, value]) => [printable(key), printable(typeof value === 'string' ? value : JSON.stringify(value))]);
</script>

<Table headings={['When', 'Who', 'Action', 'Where', 'Details']}>
  {#each rows as row (row.id)}
    <tr>
      <td class="line muted"><Stamp time={row.at} /></td>
      <td class="who">{printable(row.actor.name)} {#if row.actor.kind !== 'user'}<span class="tag">{row.actor.kind}</span>{/if}</td>
      <td class="action">
        {ACTIONS[row.action]}
        {#if row.outcome === 'refused'}<span class="tag bad">refused</span>{/if}
        <code class={{ 'wide-only': ACTIONS[row.action] }}>{row.action}</code>
      </td>
      <td>
        {#if row.sessionId}<a href={href(reviewPath(row.sessionId, momentOf(row)))} title="Review the session at this moment">{placeOf(row)}</a>{:else}{placeOf(row)}{/if}
      </td>
      <td class="details line">
        {#each detailsOf(row) as [key, value] (key)}<span class="detail"><span class="muted">{key}</span> {value}</span>{/each}
      </td>
    </tr>
  {/each}
</Table>

<style>
  tr td { font-size: 13px; vertical-align: baseline; }
  a { text-decoration: underline var(--border-strong); text-underline-offset: 3px; }
  .action { white-space: nowrap; }
  .action code { display: block; color: var(--muted); font-size: 11px; }
  .who { font-weight: 600; }
  .details { width: 40%; }
  .detail { display: inline-block; margin-right: 12px; overflow-wrap: anywhere; }
</style>

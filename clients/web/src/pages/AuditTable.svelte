<script lang="ts">
  import type { AuditRow } from '@ptyline/protocol';
  import { printable } from '@ptyline/terminal';
  import Table from '../ui/Table.svelte';
  import { ACTIONS } from './audit-actions.ts';

  let { rows }: { rows: AuditRow[] } = $props();

  const clock = new Intl.DateTimeFormat(undefined, { month: 'short', day: 'numeric', hour: '2-digit', minute: '2-digit', second: '2-digit', hourCycle: 'h23' });
  const placeOf = ({ session, host, workspace }: AuditRow): string => [session ?? host, workspace].filter(Boolean).join(' in ');
  const detailsOf = ({ details }: AuditRow): [string, string][] => Object.entries(details)
    .filter(([key]) => key !== 'cursor')
    .filter(([, value]) => value !== null && value !== '')
    .map(([key, value]) => [printable(key), printable(typeof value === 'string' ? value : JSON.stringify(value))]);
</script>

<Table headings={['When', 'Who', 'Action', 'Where', 'Details']}>
  {#each rows as row (row.id)}
    <tr>
      <td class="when line muted"><time datetime={row.at} title={row.at}>{clock.format(new Date(row.at))}</time></td>
      <td class="who">{printable(row.actor.name)} {#if row.actor.kind !== 'user'}<span class="tag">{row.actor.kind}</span>{/if}</td>
      <td class="action">
        {ACTIONS[row.action]}
        {#if row.outcome === 'refused'}<span class="tag bad">refused</span>{/if}
        <code class={{ 'wide-only': ACTIONS[row.action] }}>{row.action}</code>
      </td>
      <td>{placeOf(row)}</td>
      <td class="details line">
        {#each detailsOf(row) as [key, value] (key)}<span class="detail"><span class="muted">{key}</span> {value}</span>{/each}
      </td>
    </tr>
  {/each}
</Table>

<style>
  tr td { font-size: 13px; vertical-align: baseline; }
  .when, .action { white-space: nowrap; font-variant-numeric: tabular-nums; }
  .action code { display: block; color: var(--muted); font-size: 11px; }
  .who { font-weight: 600; }
  .details { width: 40%; }
  .detail { display: inline-block; margin-right: 12px; overflow-wrap: anywhere; }
</style>

<script lang="ts">
  import type { AuditRow } from '@ptyline/protocol';
  import { printable } from '@ptyline/terminal';

  let { rows }: { rows: AuditRow[] } = $props();

  const clock = new Intl.DateTimeFormat(undefined, { month: 'short', day: 'numeric', hour: '2-digit', minute: '2-digit', second: '2-digit', hourCycle: 'h23' });
  const placeOf = ({ session, host, workspace }: AuditRow): string => [session ?? host, workspace].filter(Boolean).join(' in ');
  const detailsOf = ({ details }: AuditRow): [string, string][] => Object.entries(details)
    .filter(([key]) => key !== 'cursor')
    .filter(([, value]) => value !== null && value !== '')
    .map(([key, value]) => [printable(key), printable(typeof value === 'string' ? value : JSON.stringify(value))]);
</script>

<div class="card">
  <table>
    <thead>
      <tr><th>When</th><th>Who</th><th>Action</th><th>Where</th><th>Details</th></tr>
    </thead>
    <tbody>
      {#each rows as row (row.id)}
        <tr>
          <td class="when muted"><time datetime={row.at} title={row.at}>{clock.format(new Date(row.at))}</time></td>
          <td class="who">{printable(row.actor.name)} {#if row.actor.kind !== 'user'}<span class="tag">{row.actor.kind}</span>{/if}</td>
          <td class="action"><code>{row.action}</code> {#if row.outcome === 'refused'}<span class="tag bad">refused</span>{/if}</td>
          <td>{placeOf(row)}</td>
          <td class="details">
            {#each detailsOf(row) as [key, value] (key)}<span class="detail"><span class="muted">{key}</span> {value}</span>{/each}
          </td>
        </tr>
      {/each}
    </tbody>
  </table>
</div>

<style>
  td { height: auto; font-size: 13px; vertical-align: baseline; }
  .when, .action { white-space: nowrap; font-variant-numeric: tabular-nums; }
  .who { font-weight: 600; }
  .details { width: 40%; overflow-wrap: anywhere; }
  .detail { display: inline-block; margin-right: 12px; }

  @media (max-width: 760px) {
    thead { display: none; }
    tr { display: flex; flex-wrap: wrap; align-items: baseline; gap: 2px 10px; padding: 8px 12px; }
    tr + tr { border-top: 1px solid var(--border); }
    td { padding: 0; border: 0; }
    .when, .details { width: 100%; }
  }
</style>

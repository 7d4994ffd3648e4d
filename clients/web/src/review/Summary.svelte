<script lang="ts">
  import { labelOf, type RecordingSummary } from '@ptyline/protocol';
  import { printable } from '@ptyline/terminal';
  import { commandsPath, href } from '../address.ts';
  import Avatar from '../ui/Avatar.svelte';
  import Stamp from '../ui/Stamp.svelte';
  import { counted, describeLength } from '../wording.ts';
  import type { Review } from './review.svelte.ts';

  let { summary, review }: { summary: RecordingSummary; review: Review } = $props();
  const { approved, denied } = $derived(summary.approvals);

  function partOf({ commands, failures, steps, typedBytes }: RecordingSummary['actors'][number]): string {
    if (commands === 0 && steps > 0) return `reported ${counted(steps, 'step')}`;
    if (commands === 0) return typedBytes > 0 ? 'typed' : 'ran nothing';
    return counted(commands, 'command') + (failures > 0 ? `, ${failures} failed` : '');
  }
</script>

<section aria-label="Summary">
  <dl>
    <div class="wide-only"><dt>Started</dt><dd><Stamp time={summary.startedAt} /></dd></div>
    <div><dt>Duration</dt><dd>{describeLength(summary.startedAt, summary.endedAt)}</dd></div>
    <div><dt>Commands</dt><dd>{summary.commands.toLocaleString()}</dd></div>
    <div>
      <dt>Failures</dt>
      <dd>{#if summary.failures > 0}<button title="Show the next failure" onclick={() => review.stepFailure(1)}>{summary.failures.toLocaleString()} failed</button>{:else}0{/if}</dd>
    </div>
    <div><dt>Approvals</dt><dd>{approved} given{denied > 0 ? `, ${denied} denied` : ''}</dd></div>
    {#if summary.gaps > 0}<div><dt>Gaps</dt><dd class="gaps">{summary.gaps}</dd></div>{/if}
  </dl>
  <ul aria-label="People and agents">
    {#each summary.actors as actor (`${actor.kind} ${actor.id}`)}
      <li>
        <a class="row" href={href(commandsPath(actor.name))} title="Commands in every session">
          <Avatar name={actor.name} kind={actor.kind} />
          <span><span class="who clip">{printable(labelOf(actor))}</span><small class="wide-only">{partOf(actor)}</small></span>
        </a>
      </li>
    {/each}
  </ul>
</section>

<style>
  section { display: flex; flex: none; flex-wrap: wrap; align-items: center; justify-content: space-between; gap: 8px 32px; max-height: 24vh; padding: 10px 16px; overflow-y: auto; border-bottom: 1px solid var(--border); }
  dl, ul { display: flex; flex-wrap: wrap; gap: 6px 24px; margin: 0; }
  ul { column-gap: 18px; }
  dt, small { display: block; color: var(--muted); font-size: 12px; line-height: 1.3; }
  dd { margin: 0; font-weight: 600; white-space: nowrap; }
  button, button:hover { height: auto; padding: 0; border: 0; background: none; color: var(--bad); font: inherit; text-decoration: underline; text-underline-offset: 3px; }
  .gaps { color: var(--warn); }
  .who { display: block; max-width: 160px; font-size: 13px; font-weight: 600; line-height: 1.3; }
  a:hover .who { text-decoration: underline; text-underline-offset: 3px; }
  @media (max-width: 760px) {
    section { padding: 8px 12px; font-size: 13px; }
    dl, ul { column-gap: 14px; }
    ul { flex-wrap: nowrap; overflow-x: auto; }
  }
</style>

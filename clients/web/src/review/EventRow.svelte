<script lang="ts">
  import { labelOf, type TimelineItem } from '@ptyline/protocol';
  import { describeClock, describeEvent, describeGap } from '@ptyline/recording';
  import { printable } from '@ptyline/terminal';
  import Icon, { type IconName } from '../ui/Icon.svelte';
  import { counted, describeLength, describeStep } from '../wording.ts';
  import { hasFailed, isTall } from './items.ts';

  const ICONS: Partial<Record<string, IconName>> = {
    lease: 'keyboard', invite: 'link', guest: 'person', approval: 'agent', recording: 'recording',
    'approval.approve': 'check', 'approval.reuse': 'check', 'approval.deny': 'close', 'session.attach': 'eye', 'session.detach': 'eye',
  };

  /** `start` is the recording's. */
  let { item, start, current, go }: { item: Exclude<TimelineItem, { kind: 'command' }>; start: number; current: boolean; go: () => void } = $props();

  const { icon, text, command } = $derived.by((): { icon: IconName; text: string; command?: string | null } => {
    switch (item.kind) {
      case 'event':
        return { icon: ICONS[item.action] ?? ICONS[item.action.replace(/\..*/, '')] ?? 'terminal', ...describeEvent(item) };
      case 'gap':
        return { icon: 'pause', text: `${describeGap(item)} · ${describeLength(item.at, item.until)}` };
      case 'typing':
        return { icon: 'keyboard', text: `${labelOf(item.actor)} typed ${counted(item.bytes, 'byte')}` };
      case 'step':
        return { icon: 'agent', text: `${item.actor.name} reports: ${describeStep(item.step)}`, command: item.step.text };
    }
  });
  const title = $derived(`${printable(command ? `${text} ${command}` : text)}${item.kind === 'step' ? "\nThe agent's own word. Nothing confirms it." : ''}`);
</script>

<button class={['plain', item.kind, { failed: hasFailed(item), tall: isTall(item), denied: item.kind === 'event' && item.action === 'approval.deny' }]} aria-current={current || undefined} {title} onclick={go}>
  <time datetime={item.at}>{describeClock(Date.parse(item.at) - start)}</time>
  <Icon name={icon} size={13} />
  <span class="words"><span class="clip">{printable(text)}</span> {#if command}<code class="clip">{printable(command.slice(0, 200))}</code>{/if}</span>
</button>

<style>
  button.plain { display: flex; justify-content: start; gap: 8px; width: 100%; height: 28px; padding: 0 10px 0 0; border: 0; border-radius: 0; font-size: 12px; font-weight: 400; outline-offset: -2px; }
  button.plain[aria-current] { background: var(--accent-soft); box-shadow: inset 2px 0 var(--accent); }
  time { flex: none; width: var(--clock); color: var(--muted); font-variant-numeric: tabular-nums; text-align: right; }
  .words { display: flex; gap: 6px; min-width: 0; line-height: 17px; text-align: left; }
  .words span { flex: none; max-width: 100%; }
  button.plain.tall { align-items: start; height: 44px; padding-top: 5px; line-height: 17px; }
  .tall .words { flex-direction: column; gap: 0; }
  .tall :global(svg) { margin-top: 2px; }
  button.plain.gap, button.plain.denied { color: var(--warn); }
  button.plain.failed { color: var(--bad); }
  code { color: var(--text); }
</style>

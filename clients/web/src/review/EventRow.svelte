<script lang="ts">
  import type { TimelineItem } from '@ptyline/protocol';
  import { describeEvent, describeGap } from '@ptyline/recording';
  import { printable } from '@ptyline/terminal';
  import Icon, { type IconName } from '../ui/Icon.svelte';
  import { counted, describeClock, describeLength, describeStep } from '../wording.ts';
  import { hasFailed } from './items.ts';

  const ICONS: Partial<Record<string, IconName>> = { lease: 'keyboard', approval: 'check', recording: 'recording' };

  /** `start` is the recording's. */
  let { item, start, current, go }: { item: Exclude<TimelineItem, { kind: 'command' }>; start: number; current: boolean; go: () => void } = $props();

  const { icon, text, command } = $derived.by((): { icon: IconName; text: string; command?: string | null } => {
    switch (item.kind) {
      case 'event':
        return { icon: ICONS[item.action.replace(/\..*/, '')] ?? 'terminal', ...describeEvent(item) };
      case 'gap':
        return { icon: 'pause', text: `${describeGap(item)} · ${describeLength(item.at, item.until)}` };
      case 'typing':
        return { icon: 'keyboard', text: `${item.actor.name} typed ${counted(item.bytes, 'byte')}` };
      case 'step':
        return { icon: 'agent', text: `${item.actor.name} reports: ${describeStep(item.step)}`, command: item.step.text };
    }
  });
  const title = $derived(`${printable(command ? `${text} ${command}` : text)}${item.kind === 'step' ? "\nThe agent's own word. Nothing confirms it." : ''}`);
</script>

<button class={['plain', item.kind, { failed: hasFailed(item) }]} aria-current={current || undefined} {title} onclick={go}>
  <time datetime={item.at}>{describeClock(Date.parse(item.at) - start)}</time>
  <Icon name={icon} size={13} />
  <span class="clip">{printable(text)} {#if command}<code>{printable(command.slice(0, 200))}</code>{/if}</span>
</button>

<style>
  button.plain { display: flex; justify-content: start; gap: 8px; width: 100%; height: 28px; padding: 0 10px 0 0; border: 0; border-radius: 0; font-size: 12px; font-weight: 400; outline-offset: -2px; }
  button.plain[aria-current] { background: var(--accent-soft); box-shadow: inset 2px 0 var(--accent); }
  time { flex: none; width: var(--clock); color: var(--muted); font-variant-numeric: tabular-nums; text-align: right; }
  button.plain.gap { color: var(--warn); }
  button.plain.failed { color: var(--bad); }
  code { color: var(--text); }
</style>

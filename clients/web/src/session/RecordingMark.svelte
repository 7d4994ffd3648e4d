<script lang="ts">
  import type { Session } from '@ptyline/protocol';
  import Dot from '../ui/Dot.svelte';

  const MARKS = {
    on: { text: 'recorded', tone: 'bad', title: 'What this terminal shows is recorded. Keys that it does not echo are not.' },
    paused: { text: 'recording paused', tone: 'warn', title: 'What this terminal shows now is not recorded.' },
    off: { text: 'not recorded', tone: 'quiet', title: 'This workspace does not record its sessions.' },
    full: { text: 'not recorded: quota full', tone: 'warn', title: "This workspace's recordings have used up its quota." },
  } as const;

  let { recording }: { recording: Session['recording'] } = $props();
  const { text, tone, title } = $derived(MARKS[recording]);
</script>

<span class={['row', tone]} role="status" aria-label="Recording" {title}><Dot {tone} />{text}</span>

<style>
  span { flex: none; gap: 6px; }
  .warn { color: var(--warn); font-weight: 600; }
</style>

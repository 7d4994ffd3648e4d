<script lang="ts" module>
  const PARTS = { month: 'short', day: 'numeric', hour: '2-digit', minute: '2-digit', second: '2-digit', hourCycle: 'h23' } as const;
  const thisYear = new Intl.DateTimeFormat(undefined, PARTS);
  const anyYear = new Intl.DateTimeFormat(undefined, { ...PARTS, year: 'numeric' });
</script>

<script lang="ts">
  let { time }: { time: string } = $props();
  const date = $derived(new Date(time));
</script>

<time datetime={time} title={time}>{(date.getFullYear() === new Date().getFullYear() ? thisYear : anyYear).format(date)}</time>

<style>
  time { white-space: nowrap; font-variant-numeric: tabular-nums; }
</style>

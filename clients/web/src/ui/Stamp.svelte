<script lang="ts" module>
  const clock = new Intl.DateTimeFormat(undefined, { month: 'short', day: 'numeric', hour: '2-digit', minute: '2-digit', second: '2-digit', hourCycle: 'h23' });
</script>

<script lang="ts">
  let { time }: { time: string } = $props();
</script>

<time datetime={time} title={time}>{clock.format(new Date(time))}</time>

<style>
  time { white-space: nowrap; font-variant-numeric: tabular-nums; }
</style>

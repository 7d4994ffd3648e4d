<script lang="ts">
  import { now } from '../state/clock.ts';
  import { describeMoment } from '../wording.ts';

  let { time }: { time: string } = $props();
</script>

<time datetime={time} title={new Date(time).toLocaleString()}>{describeMoment(time, now())}</time>

<style>
  time { white-space: nowrap; }
</style>

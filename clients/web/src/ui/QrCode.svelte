<script lang="ts">
  import { encode } from 'uqr';

  let { text, label }: { text: string; label: string } = $props();
  // Four modules is the quiet zone that the standard asks for.
  const code = $derived(encode(text, { border: 4, ecc: 'M' }));
  const path = $derived(code.data.flatMap((row, y) => row.map((dark, x) => (dark ? `M${x} ${y}h1v1h-1z` : ''))).join(''));
</script>

<!-- Black on white in either theme: not every scanner reads an inverted code. -->
<svg role="img" aria-label={label} viewBox="0 0 {code.size} {code.size}" shape-rendering="crispEdges">
  <path d={path} fill="#000" />
</svg>

<style>
  svg { display: block; width: 228px; max-width: 100%; margin-inline: auto; border-radius: var(--radius); background: #fff; forced-color-adjust: none; }
</style>

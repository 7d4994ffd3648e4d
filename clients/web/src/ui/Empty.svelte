<script lang="ts">
  import type { Snippet } from 'svelte';
  import Icon, { type IconName } from './Icon.svelte';

  let { icon, title, children }: { icon: IconName; title: string; children?: Snippet } = $props();
</script>

<div>
  <span><Icon name={icon} size={20} /></span>
  <h2>{title}</h2>
  {@render children?.()}
</div>

<style>
  div { display: flex; flex-direction: column; align-items: center; gap: 12px; width: 100%; max-width: 440px; margin: auto; padding: 48px 16px; color: var(--muted); text-align: center; overflow-wrap: anywhere; }
  span { display: grid; place-items: center; width: 42px; height: 42px; border: 1px solid var(--border); border-radius: 10px; background: var(--panel); }
  h2 { color: var(--text); font-size: 16px; }
</style>

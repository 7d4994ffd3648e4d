<script lang="ts">
  import { RELAY_URL } from '../address.ts';
  import type { Attempt } from '../state/attempt.svelte.ts';
  import { placeHere, setOut, type Trip } from './sso.ts';

  /** `url` is the relay's own address, which is where the provider sends people back to. */
  let { purpose, url, attempt, label }: { purpose: Trip['purpose']; url: string; attempt: Attempt; label: string } = $props();
</script>

{#if url === RELAY_URL}
  <button class={{ primary: purpose === 'sign in' }} disabled={attempt.busy} onclick={() => attempt.run(() => setOut(purpose))}><span class="clip">{label}</span></button>
{:else}
  <p class="hint">Single sign-on works at <a href={url + placeHere()}>{url}</a>.</p>
{/if}

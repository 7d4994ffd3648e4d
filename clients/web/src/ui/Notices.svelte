<script lang="ts">
  import { notices, type Notice } from '../state/notices.svelte.ts';
  import Icon from './Icon.svelte';

  function act(notice: Notice): void {
    notices.dismiss(notice);
    notice.action?.run();
  }
</script>

<div class="notices" role="log" aria-label="Notices">
  {#each notices.shown as notice (notice.text)}
    <div class={['floating row', notice.tone]}>
      <span class="grow">{notice.text}</span>
      {#if notice.action}<button class="primary" onclick={() => act(notice)}>{notice.action.label}</button>{/if}
      <button class="plain square" aria-label="Dismiss" onmousedown={(event) => event.preventDefault()} onclick={() => notices.dismiss(notice)}>
        <Icon name="close" size={14} />
      </button>
    </div>
  {/each}
</div>

<style>
  .notices { position: fixed; right: 14px; bottom: 38px; left: 14px; z-index: 50; display: grid; justify-items: end; gap: 8px; pointer-events: none; }
  .floating { max-width: 460px; padding: 6px 6px 6px 14px; overflow-wrap: anywhere; pointer-events: auto; }
  .error { border-color: var(--bad); }
</style>

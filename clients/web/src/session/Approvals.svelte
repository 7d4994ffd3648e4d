<script lang="ts">
  import type { Approval } from '@ptyline/protocol';
  import ApprovalCard from '../agents/ApprovalCard.svelte';
  import Icon from '../ui/Icon.svelte';

  let { approvals, acted }: { approvals: Approval[]; acted: () => void } = $props();
  /** Those that the person has put away to see the terminal. A new one brings them all back. */
  let putAway = $state.raw<string[]>([]);
  const open = $derived(approvals.some(({ id }) => !putAway.includes(id)));

  function toggle(): void {
    putAway = open ? approvals.map(({ id }) => id) : [];
    acted();
  }
</script>

<section class={['floating', { open }]} aria-label="Approvals">
  <button class="plain" aria-expanded={open} onclick={toggle}>
    <span role="alert">{approvals.length} waiting for approval</span><Icon name={open ? 'up' : 'down'} />
  </button>
  <div class="scroll" hidden={!open}>
    {#each approvals as approval (approval.id)}
      <div class="approval"><ApprovalCard {approval} {acted} /></div>
    {/each}
  </div>
</section>

<style>
  section { display: flex; flex-direction: column; min-height: 0; border-color: var(--accent); overflow: clip; }
  .open { width: 460px; }
  section > button.plain { justify-content: space-between; border-radius: 0; background: var(--accent-soft); color: var(--accent); font-weight: 600; outline-offset: -2px; }
  .scroll { overflow-y: auto; overscroll-behavior: contain; }
  .approval + .approval { border-top: 1px solid var(--border-strong); }
</style>

<script lang="ts">
  import { NOTIFICATION_KINDS, type Destination } from '@ptyline/protocol';
  import { notices } from '../state/notices.svelte.ts';
  import { useRelay } from '../state/relay.svelte.ts';
  import FormDialog from '../ui/FormDialog.svelte';
  import Moment from '../ui/Moment.svelte';
  import WishesDialog from './WishesDialog.svelte';

  interface Props {
    destination: Destination;
    remove: () => Promise<unknown>;
    onchange: () => Promise<void>;
  }

  let { destination, remove, onchange }: Props = $props();
  const relay = useRelay();
  const { id, type, label, workspace, user, current, kinds, terminalText, suspended, last } = $derived(destination);
  const verb = $derived(type === 'push' ? 'Turn off' : 'Remove');
  let dialog = $state<'wishes' | 'remove' | null>(null);
  let testing = $state(false);

  async function test(): Promise<void> {
    if (testing) return;
    testing = true;
    const { ok, text } = await relay.client.call('notification.test', { id }).finally(() => (testing = false));
    notices.show(ok ? { text: `The test was sent to ${label}.` } : { text, tone: 'error' });
    await onchange();
  }

  function onclose(): void {
    dialog = null;
    void onchange();
  }
</script>

<li class="row">
  <div class="grow">
    <div class="row names">
      <span class="name">{label}</span>
      {#if current}<span class="tag asking">this device</span>{/if}
      {#if type !== 'push'}<span class="tag">{type === 'slack' ? 'Slack' : 'JSON'}</span>{/if}
      {#if workspace}<span class="tag">all of {workspace}</span>{/if}
      {#if kinds.length < NOTIFICATION_KINDS.length}<span class="tag">{kinds.length} of {NOTIFICATION_KINDS.length} kinds</span>{/if}
      {#if terminalText}<span class="tag warn">with commands</span>{/if}
    </div>
    <p class={['hint', { failed: suspended || last?.ok === false }]}>
      {#if suspended}Suspended: {user}, who added it, is no longer an admin of {workspace}.
      {:else if testing}Sending…
      {:else if last}{last.ok ? 'Delivered' : 'Failed'} <Moment time={last.at} />. {last.ok ? '' : last.text}
      {:else}Nothing sent yet.{/if}
    </p>
  </div>
  <div class="row">
    <button aria-label="Test {label}" disabled={!relay.online} onclick={() => notices.report(test())}>Test</button>
    <button aria-label="Edit {label}" disabled={!relay.online} onclick={() => (dialog = 'wishes')}>Edit</button>
    <button class="plain danger" aria-label="{verb} {label}" disabled={!relay.online} onclick={() => (dialog = 'remove')}>{verb}</button>
  </div>

  {#if dialog === 'wishes'}
    <WishesDialog {destination} {onclose} />
  {:else if dialog === 'remove'}
    <FormDialog title="{verb} {label}?" {verb} danger action={remove} {onclose}>
      <p>It is sent nothing more, not even what is waiting for it.</p>
    </FormDialog>
  {/if}
</li>

<style>
  li { flex-wrap: wrap; gap: 10px 16px; padding: 12px 16px; }
  li:not(:first-child) { border-top: 1px solid var(--border); }
  .grow { flex-basis: 260px; }
  .names { flex-wrap: wrap; gap: 2px 8px; margin-bottom: 2px; }
  .failed { color: var(--bad); }
</style>

<script lang="ts">
  import type { Snippet } from 'svelte';
  import { Attempt } from '../state/attempt.svelte.ts';
  import Dialog from './Dialog.svelte';

  interface Props {
    title: string;
    /** The label of the button that runs `action`. */
    verb: string;
    action: () => Promise<unknown>;
    onclose: () => void;
    danger?: boolean;
    disabled?: boolean;
    children: Snippet;
    /** Shown in place of the form once `action` has succeeded. Without it, the dialog closes. */
    result?: Snippet;
  }

  let { title, verb, action, onclose, danger = false, disabled = false, children, result }: Props = $props();
  const attempt = new Attempt();
  let done = $state(false);

  async function submit(event: SubmitEvent, close: () => void): Promise<void> {
    event.preventDefault();
    done = await attempt.run(action);
    if (done && !result) close();
  }
</script>

{#snippet content(close: () => void)}
  {#if done && result}
    <div class="stack">
      {@render result()}
      <footer class="row"><button class="primary" onclick={close} {@attach (button) => button.focus()}>Done</button></footer>
    </div>
  {:else}
    <form class="stack" onsubmit={(event) => submit(event, close)}>
      {@render children()}
      {#if attempt.error}<p class="problem" role="alert">{attempt.error}</p>{/if}
      <footer class="row">
        <button type="button" onclick={close}>Cancel</button>
        <button class={['primary', { danger }]} disabled={disabled || attempt.busy}>{verb}</button>
      </footer>
    </form>
  {/if}
{/snippet}

<Dialog {title} {onclose} children={content} />

<style>
  footer { justify-content: end; margin-top: 4px; }
</style>

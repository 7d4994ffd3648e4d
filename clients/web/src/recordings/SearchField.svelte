<script lang="ts">
  import Icon from '../ui/Icon.svelte';

  /** A search is made on Enter, and not as each letter is typed. */
  let { text, label, search }: { text: string; label: string; search: (text: string) => void } = $props();
  let typed = $derived(text);

  function onsubmit(event: SubmitEvent): void {
    event.preventDefault();
    search(typed.trim());
  }
</script>

<form class="row" {onsubmit}>
  <input class="grow" type="search" aria-label={label} placeholder={label} maxlength="1024" autocomplete="off" autocapitalize="none" spellcheck="false" bind:value={typed} {@attach (input) => input.focus()} />
  <button class="primary"><Icon name="find" />Search</button>
</form>

<script lang="ts">
  let { value = $bindable(), focus = false }: { value: string; focus?: boolean } = $props();
  let recovering = $state(false);
  let input: HTMLInputElement;

  function swap(): void {
    [recovering, value] = [!recovering, ''];
    input.focus();
  }
</script>

<!-- Either kind is accepted. The choice only decides which keyboard a phone shows. -->
<label>
  {recovering ? 'Recovery code' : 'Code from your authenticator app'}
  <input
    class="mono" bind:this={input} bind:value required maxlength="64" inputmode={recovering ? 'text' : 'numeric'}
    autocomplete="one-time-code" autocapitalize="characters" spellcheck="false" {@attach (field) => void (focus && field.focus())}
  />
</label>
<button type="button" class="plain" onclick={swap}>{recovering ? 'Use the app instead' : 'Use a recovery code instead'}</button>

<style>
  input { font-size: 16px; }
  button { justify-self: start; margin: -8px 0 -4px -11px; }
</style>

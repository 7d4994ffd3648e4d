<script lang="ts">
  import Copyable from '../ui/Copyable.svelte';
  import FormDialog from '../ui/FormDialog.svelte';

  interface Props {
    /** Whose key it is. It ends with the fingerprint. */
    account: string;
    fingerprint: string;
    action: () => Promise<void>;
    onclose: () => void;
  }

  let { account, fingerprint, action, onclose }: Props = $props();
</script>

<FormDialog title="Trust this key?" verb="Trust" {action} {onclose}>
  <p>{account.replace(` ${fingerprint}`, ':')}</p>
  <Copyable what="fingerprint" text={fingerprint} />
  <p class="hint">Compare it with what <code>ssh-keygen -l -f</code> prints for the server's key in <code>/etc/ssh</code>. If the key changes later, the connection is refused.</p>
</FormDialog>

<style>
  p { overflow-wrap: anywhere; }
</style>

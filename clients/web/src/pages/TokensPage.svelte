<script lang="ts">
  import type { Token } from '@ptyline/protocol';
  import Page from '../frame/Page.svelte';
  import { useRelay } from '../state/relay.svelte.ts';
  import Copyable from '../ui/Copyable.svelte';
  import Empty from '../ui/Empty.svelte';
  import FormDialog from '../ui/FormDialog.svelte';
  import Icon from '../ui/Icon.svelte';
  import Moment from '../ui/Moment.svelte';
  import Table from '../ui/Table.svelte';
  import TokenDialog from './TokenDialog.svelte';

  const relay = useRelay();
  const ofKind = (kind: Token['kind']): Token[] => relay.tokens.items.filter((token) => token.kind === kind);
  const labelOf = (token: Token): string => token.label || token.id;
  let creating = $state(false);
  let revoking = $state.raw<Token | null>(null);
</script>

{#snippet table(tokens: Token[])}
  <Table headings={['Label', 'User', 'Created', 'Expires']} widths={[36, 18, 15, 15]} actions>
    {#each tokens as token (token.id)}
      <tr>
        <td><span class="name">{labelOf(token)}</span> {#if token.current}<span class="tag">this browser</span>{/if}</td>
        <td>{token.user} {#if token.issuedBy !== token.user}<span class="hint">issued by {token.issuedBy}</span>{/if}</td>
        <td class="wide-only muted"><Moment time={token.createdAt} /></td>
        <td class="wide-only muted"><Moment time={token.expiresAt} /></td>
        <td class="actions"><button class="plain danger" aria-label="Revoke {labelOf(token)}" onclick={() => (revoking = token)}>Revoke</button></td>
      </tr>
    {/each}
  </Table>
{/snippet}

<Page title="Tokens" needs={[relay.tokens]}>
  {#snippet actions()}
    <button class="primary" disabled={!relay.online} onclick={() => (creating = true)}><Icon name="plus" />New token</button>
  {/snippet}

  <section>
    <h2>API tokens</h2>
    {#if ofKind('api').length > 0}
      {@render table(ofKind('api'))}
    {:else}
      <div class="card">
        <Empty icon="key" title="No tokens yet">
          <p>A token lets a script or another machine act as you.</p>
          <Copyable what="command" text="ptyline token create" />
        </Empty>
      </div>
    {/if}
  </section>
  <section>
    <h2>Logins</h2>
    {@render table(ofKind('login'))}
  </section>
</Page>

{#if creating}<TokenDialog onclose={() => (creating = false)} />{/if}
{#if revoking}
  {const token = $derived(revoking)}
  <FormDialog title="Revoke {labelOf(token)}?" verb="Revoke" danger action={() => relay.client.call('token.revoke', { id: token.id })} onclose={() => (revoking = null)}>
    <p>{token.current ? 'This signs you out of this browser.' : 'Whatever uses it is cut off at once.'}</p>
  </FormDialog>
{/if}

<style>
  h2 { margin-bottom: 8px; }
</style>

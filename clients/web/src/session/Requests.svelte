<script lang="ts">
  import type { Session } from '@ptyline/protocol';
  import Avatar from '../ui/Avatar.svelte';
  import Menu from '../ui/Menu.svelte';
  import type { Control } from './control.svelte.ts';
  import { PERIODS } from './periods.ts';

  let { session, control }: { session: Session; control: Control } = $props();
</script>

<!-- A request never takes the focus: the controller may be typing, and Enter must not answer it. -->
{#each session.requests as { id, name, kind } (id)}
  <div class="floating" role="alert">
    <p class="row"><Avatar {name} {kind} /><span><span class="name">{name}</span> asks for control</span></p>
    <div class="row">
      <button onclick={() => control.decline(id)}>Decline</button>
      <button class="primary" onclick={() => control.grant(id)}>Grant</button>
      <Menu label="Grant for a time" icon="down" groups={[PERIODS.map(({ label, ms }) => ({ label: `For ${label}`, run: () => control.grant(id, ms) }))]} />
    </div>
  </div>
{/each}

<style>
  .floating { display: flex; flex-wrap: wrap; align-items: center; justify-content: end; gap: 10px 18px; padding: 10px 8px 10px 12px; border-color: var(--accent); }
  p { flex: 1 1 auto; }
  div.row { gap: 6px; }
</style>

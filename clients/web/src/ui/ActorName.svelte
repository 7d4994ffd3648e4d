<script lang="ts">
  import { labelOf, type Actor } from '@ptyline/protocol';
  import { printable } from '@ptyline/terminal';
  import { commandsPath, href } from '../address.ts';
  import Icon from './Icon.svelte';

  let { actor }: { actor: Actor } = $props();
  const name = $derived(printable(labelOf(actor)));
</script>

<a href={href(commandsPath(actor.name))} title="The commands of {actor.kind === 'agent' ? 'the agent ' : ''}{name} in every session">
  <Icon name={actor.kind === 'agent' ? 'agent' : 'person'} size={13} /><span class="clip">{name}</span>
</a>

<style>
  /* Positioned, so that it is above a row that is itself a link. */
  a { position: relative; z-index: 1; display: inline-flex; flex: none; align-items: center; gap: 4px; max-width: 170px; vertical-align: bottom; }
  a:hover { color: var(--text); text-decoration: underline; text-underline-offset: 3px; }
</style>

<script lang="ts">
  import type { Activity as Doing, Session } from '@ptyline/protocol';
  import Activity from '../glance/Activity.svelte';
  import Failure from '../glance/Failure.svelte';
  import Running from '../session/Running.svelte';
  import { useRelay } from '../state/relay.svelte.ts';
  import { theme } from '../state/theme.svelte.ts';
  import Dot from '../ui/Dot.svelte';
  import Icon from '../ui/Icon.svelte';
  import { describeState } from '../wording.ts';
  import Faces from './Faces.svelte';
  import type { Previews } from './previews.svelte.ts';
  import { lastLines, paintPreview } from './thumbnail.ts';

  let { session, previews, activity, open }: { session: Session; previews: Previews; activity: Doing | undefined; open: () => void } = $props();
  const relay = useRelay();
  const id = $derived(session.id);
  const preview = $derived(previews.screens.get(id));
  const { text, tone } = $derived(describeState(session));
  const waiting = $derived(relay.waitingIn(session));
  const missing = $derived(!session.online ? `${session.host} is offline.` : previews.isMissing(id) ? `${session.host} gives no preview. It is busy, or needs a newer ptyline.` : null);
  let width = $state(0);
</script>

<li class="card" aria-label={session.name} {@attach previews.showing(id)}>
  <div class="row top">
    <Dot tone={relay.online ? tone : 'quiet'} />
    <button class="name" onclick={open}><span class="clip">{session.name}</span></button>
    <span class="hint clip grow">{session.alive ? (session.ssh?.name ?? session.host) : text}</span>
    {#if waiting > 0}<span class="tag asking">{waiting} waiting</span>{/if}
    {#if session.alive && session.controller}
      <span class="tag row holder"><Icon name="keyboard" size={14} /><span class="clip">{session.controller.name}</span><span class="unseen">has control</span></span>
    {/if}
    <Faces sessions={[session]} />
  </div>
  <div class="screen" bind:clientWidth={width}>
    {#if preview}
      <canvas class={{ stale: missing !== null || !relay.online || !session.alive }} {@attach (canvas) => paintPreview(canvas, preview, theme.scheme, width)}>{lastLines(preview)}</canvas>
    {/if}
    {#if missing}<p class="hint">{missing}</p>{/if}
  </div>
  <div class="facts">
    {#if activity}<Activity {activity} />{/if}
    {#if session.running && session.alive && session.online}<Running {session} />{/if}
    {#if activity?.failure}<Failure failure={activity.failure} />{/if}
  </div>
</li>

<style>
  .card { display: flex; flex-direction: column; overflow: clip; transition: border-color var(--motion); }
  .card:hover { border-color: var(--accent); }
  .card:has(:focus-visible) { outline: 2px solid var(--accent); }
  .top { height: 36px; padding: 0 10px; border-bottom: 1px solid var(--border); background: var(--panel); }
  button, button:hover { flex: 0 1 auto; min-width: 0; padding: 0; border: 0; outline: 0; background: none; font-weight: 600; }
  /* The whole card is the button. */
  button::after { content: ''; position: absolute; inset: 0; z-index: 1; }
  .holder { gap: 5px; max-width: 30%; }
  .screen { position: relative; display: grid; place-items: center; aspect-ratio: 16 / 9; margin: 6px 8px; }
  canvas { position: absolute; width: 100%; height: 100%; }
  .stale { opacity: 0.55; }
  p { position: relative; padding: 4px 10px; background: var(--surface); text-align: center; }
  .facts { display: grid; flex: 1; grid-template-columns: minmax(0, 1fr); align-content: start; gap: 2px; min-height: 30px; padding: 6px 10px; border-top: 1px solid var(--border); font-size: 12px; }
</style>

<script lang="ts">
  import { panesOf } from '@ptyline/protocol';
  import { LEAST_SHARE, type Divide } from './tiling.ts';

  const STEP = 0.05;

  /** `done` is called after each drag or key, and `leave` to give the keyboard back to the terminal. */
  let { divide, resize, done, leave }: { divide: Divide; resize: (share: number) => void; done: () => void; leave: () => void } = $props();
  const { split, area } = $derived(divide);
  const upright = $derived(split.side === 'right');
  const label = $derived(`Divider between ${split.parts.map((part) => panesOf(part).map(({ name }) => name).join(', ')).join(' and ')}`);
  const percent = (fraction: number): string => `${100 * fraction}%`;

  function onpointerdown(event: PointerEvent & { currentTarget: HTMLElement }): void {
    // The terminal keeps the keyboard.
    event.preventDefault();
    event.currentTarget.setPointerCapture(event.pointerId);
  }

  function onpointermove({ currentTarget, pointerId, clientX, clientY }: PointerEvent & { currentTarget: HTMLElement }): void {
    const stage = currentTarget.hasPointerCapture(pointerId) && currentTarget.parentElement?.getBoundingClientRect();
    if (!stage) return;
    resize(upright ? ((clientX - stage.x) / stage.width - area.x) / area.width : ((clientY - stage.y) / stage.height - area.y) / area.height);
  }

  function set(share: number): void {
    resize(share);
    done();
  }

  function onkeydown(event: KeyboardEvent): void {
    const [less, more] = upright ? ['ArrowLeft', 'ArrowRight'] : ['ArrowUp', 'ArrowDown'];
    const share = { [less]: split.share - STEP, [more]: split.share + STEP, Home: 0, End: 1, '=': 0.5 }[event.key];
    if (share !== undefined) set(share);
    else if (event.key === 'Enter' || event.key === 'Escape') leave();
    else return;
    event.preventDefault();
  }
</script>

<!-- A separator that takes the focus is ARIA's window splitter, which Svelte's checks do not know. -->
<!-- svelte-ignore a11y_no_noninteractive_tabindex, a11y_no_noninteractive_element_interactions -->
<div
  class={split.side}
  role="separator"
  tabindex="0"
  aria-label={label}
  aria-orientation={upright ? 'vertical' : 'horizontal'}
  aria-valuemin={100 * LEAST_SHARE}
  aria-valuemax={100 - 100 * LEAST_SHARE}
  aria-valuenow={Math.round(100 * split.share)}
  style:left={percent(area.x + (upright ? area.width * split.share : 0))}
  style:top={percent(area.y + (upright ? 0 : area.height * split.share))}
  style:width={upright ? undefined : percent(area.width)}
  style:height={upright ? percent(area.height) : undefined}
  {onpointerdown}
  {onpointermove}
  onlostpointercapture={done}
  ondblclick={() => set(0.5)}
  {onkeydown}
></div>

<style>
  div { --grip: 7px; position: absolute; z-index: 10; display: grid; outline: 0; touch-action: none; }
  div::after { content: ''; background: var(--border-strong); transition: background var(--motion); }
  .right { justify-content: center; width: var(--grip); translate: -50% 0; cursor: col-resize; }
  .below { align-content: center; height: var(--grip); translate: 0 -50%; cursor: row-resize; }
  .right::after { width: var(--line, 1px); }
  .below::after { height: var(--line, 1px); }
  div:is(:hover, :active, :focus-visible)::after { --line: 3px; background: var(--accent); }
  @media (pointer: coarse) {
    div { --grip: 17px; }
  }
</style>

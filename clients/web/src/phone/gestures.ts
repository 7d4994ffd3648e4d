import type { Point } from '../terminal/panning.ts';

/** Points are relative to the element. */
export interface GestureHandlers {
  /** A finger has come down. True takes it for `extend`, as a long press does. */
  grab(at: Point): boolean;
  /** True lets the browser go on to click. */
  tap(): boolean;
  hold(at: Point): void;
  /** It was no long press after all. */
  unhold(): void;
  extend(to: Point): void;
  /** How far the content is to move. False ends the momentum. */
  drag(by: Point, at: Point): boolean;
  pinch(factor: number, from: Point, to: Point, done: boolean): void;
}

/** CSS pixels that a finger may wander and still be at rest. */
const SLOP = 8;
const HOLD_MS = 450;
/** A fling's speed is that of its last moments, and falls to 1/e in `DECAY_MS`. Speeds are pixels per millisecond. */
const SAMPLE_MS = 100;
const DECAY_MS = 325;
const SPEED = { least: 0.05, fling: 0.25, most: 8 };

type Gesture =
  | { kind: 'none' }
  | { kind: 'resting'; from: Point; braking: boolean }
  | { kind: 'selecting'; held?: { from: Point; due: number } }
  | { kind: 'dragging'; vertical: boolean; trail: (Point & { time: number })[] }
  | { kind: 'pinching'; span: number; from: Point; factor: number; to: Point };

/** Tells taps, long presses, drags and pinches apart. xterm.js sees no touch: its own would type for an observer. */
export class Gestures {
  readonly #element: HTMLElement;
  readonly #handlers: GestureHandlers;
  #gesture: Gesture = { kind: 'none' };
  #hold: ReturnType<typeof setTimeout> | undefined;
  #momentum = 0;

  constructor(element: HTMLElement, handlers: GestureHandlers, signal: AbortSignal) {
    this.#element = element;
    this.#handlers = handlers;
    element.toggleAttribute('data-gestures', true);
    const options = { capture: true, passive: false, signal };
    const on = (name: 'touchstart' | 'touchmove' | 'touchend' | 'touchcancel', work: (event: TouchEvent) => void) =>
      element.addEventListener(name, (event) => (event.stopPropagation(), work(event)), options);
    on('touchstart', (event) => this.#start(event));
    on('touchmove', (event) => this.#move(event));
    on('touchend', (event) => this.#end(event));
    on('touchcancel', (event) => this.#end(event));
    // Android opens a menu on a long press.
    element.addEventListener('contextmenu', (event) => this.#gesture.kind !== 'none' && swallow(event), options);
    signal.addEventListener('abort', () => (this.brake(), clearTimeout(this.#hold)));
  }

  brake(): void {
    cancelAnimationFrame(this.#momentum);
    this.#momentum = 0;
  }

  #fingers({ touches }: TouchEvent): Point[] {
    const { left, top } = this.#element.getBoundingClientRect();
    return [...touches]
      .filter(({ target }) => this.#element.contains(target as Node))
      .map(({ clientX, clientY }) => ({ x: clientX - left, y: clientY - top }));
  }

  #start(event: TouchEvent): void {
    const [first, second] = this.#fingers(event);
    const braking = this.#momentum !== 0;
    this.brake();
    clearTimeout(this.#hold);
    if (!first || this.#gesture.kind === 'pinching') return;
    if (second) {
      const from = middle(first, second);
      this.#gesture = { kind: 'pinching', span: Math.max(1, distance(first, second)), from, factor: 1, to: from };
    } else if (this.#handlers.grab(first)) {
      this.#gesture = { kind: 'selecting' };
    } else {
      this.#gesture = { kind: 'resting', from: first, braking };
      this.#hold = setTimeout(() => {
        this.#gesture = { kind: 'selecting', held: { from: first, due: event.timeStamp + HOLD_MS } };
        this.#handlers.hold(first);
      }, HOLD_MS);
    }
  }

  /** On a busy page, the timer of a long press can overtake events that happened before it. */
  #reconsider({ timeStamp }: TouchEvent): void {
    const held = this.#gesture.kind === 'selecting' ? this.#gesture.held : undefined;
    if (!held || timeStamp >= held.due) return;
    this.#handlers.unhold();
    this.#gesture = { kind: 'resting', from: held.from, braking: false };
  }

  #move(event: TouchEvent): void {
    const [first, second] = this.#fingers(event);
    if (!first) return;
    const held = this.#gesture.kind === 'selecting' ? this.#gesture.held : undefined;
    if (held && distance(held.from, first) >= SLOP) this.#reconsider(event);
    if (this.#gesture.kind === 'resting') {
      const { from } = this.#gesture;
      if (distance(from, first) < SLOP) return;
      clearTimeout(this.#hold);
      const vertical = Math.abs(first.y - from.y) > Math.abs(first.x - from.x) / 2;
      this.#gesture = { kind: 'dragging', vertical, trail: [{ ...from, time: event.timeStamp }] };
    }
    if (event.cancelable) event.preventDefault();
    const gesture = this.#gesture;
    if (gesture.kind === 'selecting') this.#handlers.extend(first);
    else if (gesture.kind === 'dragging') {
      const last = gesture.trail.at(-1) ?? first;
      gesture.trail = [...gesture.trail.slice(-20), { ...first, time: event.timeStamp }];
      this.#handlers.drag({ x: last.x - first.x, y: gesture.vertical ? last.y - first.y : 0 }, first);
    } else if (gesture.kind === 'pinching' && second) {
      [gesture.factor, gesture.to] = [distance(first, second) / gesture.span, middle(first, second)];
      this.#handlers.pinch(gesture.factor, gesture.from, gesture.to, false);
    }
  }

  #end(event: TouchEvent): void {
    this.#reconsider(event);
    const gesture = this.#gesture;
    const lifted = event.type === 'touchend';
    this.#gesture = { kind: 'none' };
    clearTimeout(this.#hold);
    if (lifted && gesture.kind === 'resting' && !gesture.braking && this.#handlers.tap()) return;
    if (event.cancelable) event.preventDefault();
    if (gesture.kind === 'pinching') this.#handlers.pinch(gesture.factor, gesture.from, gesture.to, true);
    if (gesture.kind !== 'dragging' || !lifted) return;
    const recent = gesture.trail.filter(({ time }) => event.timeStamp - time < SAMPLE_MS);
    const [from, to] = [recent[0], recent.at(-1)];
    if (!from || !to || from.time === to.time) return;
    const speed = (way: number): number => Math.max(-SPEED.most, Math.min(SPEED.most, way / (to.time - from.time)));
    const velocity = { x: speed(from.x - to.x), y: gesture.vertical ? speed(from.y - to.y) : 0 };
    if (Math.hypot(velocity.x, velocity.y) > SPEED.fling) this.#coast(velocity, to, performance.now());
  }

  #coast({ x, y }: Point, at: Point, since: number): void {
    this.#momentum = requestAnimationFrame(() => {
      const now = performance.now();
      const kept = Math.exp((since - now) / DECAY_MS);
      const span = DECAY_MS * (1 - kept);
      this.#momentum = 0;
      if (this.#handlers.drag({ x: x * span, y: y * span }, at) && Math.hypot(x, y) * kept > SPEED.least)
        this.#coast({ x: x * kept, y: y * kept }, at, now);
    });
  }
}

const middle = (a: Point, b: Point): Point => ({ x: (a.x + b.x) / 2, y: (a.y + b.y) / 2 });
export const distance = (a: Point, b: Point): number => Math.hypot(a.x - b.x, a.y - b.y);

function swallow(event: Event): void {
  event.preventDefault();
  event.stopPropagation();
}

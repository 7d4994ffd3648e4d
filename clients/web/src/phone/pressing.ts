/** As a keyboard repeats, in milliseconds. */
const REPEAT = { after: 400, every: 50 };
/** A click that comes this soon after a pointer was lifted is that pointer's own. */
const CLICK_MS = 300;

/**
 * An attachment that makes a button a key: pressing it leaves the focus, and so the on-screen keyboard, as they are.
 * One that `repeats` acts as the finger comes down, and then calls what `press` gave. Any other acts as the finger
 * lifts, so that a swipe along its row presses nothing.
 */
export function pressing(press: () => (() => void) | void, repeats = false): (button: HTMLElement) => () => void {
  return (button) => {
    const removed = new AbortController();
    const { signal } = removed;
    let timer: ReturnType<typeof setTimeout> | undefined;
    let [down, liftedAt] = [false, -Infinity];
    const stop = (): void => {
      down = false;
      clearTimeout(timer);
    };
    const repeat = (again: () => void, wait: number): void => {
      timer = setTimeout(() => (again(), repeat(again, REPEAT.every)), wait);
    };
    const on = <Name extends keyof HTMLElementEventMap>(name: Name, work: (event: HTMLElementEventMap[Name]) => void) =>
      button.addEventListener(name, work, { signal });

    on('pointerdown', () => {
      stop();
      down = true;
      const again = repeats && press();
      if (again) repeat(again, REPEAT.after);
    });
    on('pointerup', ({ timeStamp }) => {
      if (down && !repeats) press();
      liftedAt = timeStamp;
      stop();
    });
    on('pointercancel', stop);
    on('pointerleave', stop);
    addEventListener('blur', stop, { signal });
    // A hardware keyboard or a screen reader clicks with no pointer.
    on('click', ({ timeStamp }) => timeStamp - liftedAt > CLICK_MS && press());
    for (const name of ['mousedown', 'touchend', 'contextmenu'] as const)
      on(name, (event) => event.cancelable && event.preventDefault());
    return () => (stop(), removed.abort());
  };
}

/** For a button that needs a real click, as the clipboard and the keyboard do, and must still not take the focus. */
export function keepFocus(event: MouseEvent): void {
  event.preventDefault();
}

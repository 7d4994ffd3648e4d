/** Longer than a double click, and than it takes to notice that what is under the pointer has changed. */
const STILL_MS = 600;

interface Place {
  top: number;
  left: number;
  /** Of the box that scrolls it. */
  scrolled: number;
  extent: number;
}

/** Knows whether an element has been in sight and in one place for long enough that a click on it was meant for it. */
export class Steadiness {
  steady = $state(false);

  /** An attachment. It looks at every frame, since no event says that an element has moved. A hidden tab has none. */
  readonly watch = (element: HTMLElement): (() => void) => {
    let place: Place | undefined;
    let since = 0;
    const look = (): void => {
      const latest = placeOf(element);
      if (!place || moved(place, latest)) since = performance.now();
      place = latest;
      this.steady = performance.now() - since > STILL_MS;
    };
    let frame = requestAnimationFrame(function next() {
      look();
      frame = requestAnimationFrame(next);
    });
    // A click that the keyboard makes has no `detail`, and goes to the focus wherever that has moved.
    const guard = (event: MouseEvent): void => {
      look();
      if (this.steady || event.detail === 0) return;
      event.preventDefault();
      event.stopPropagation();
    };
    element.addEventListener('click', guard, { capture: true });
    return () => cancelAnimationFrame(frame);
  };
}

function placeOf(element: HTMLElement): Place {
  const { top, left } = element.getBoundingClientRect();
  const box = element.closest('.scroll');
  return { top, left, scrolled: box?.scrollTop ?? 0, extent: box?.scrollHeight ?? 0 };
}

/** The person's own scrolling is no move. The scrolling that follows from a list growing shorter is one. */
function moved(before: Place, after: Place): boolean {
  const shift = after.top - before.top;
  const scrolled = after.extent === before.extent ? before.scrolled - after.scrolled : 0;
  return Math.abs(after.left - before.left) > 1 || (Math.abs(shift) > 1 && Math.abs(shift - scrolled) > 1);
}

/** CSS pixels from the end that still count as the end. */
const SLACK = 4;

/** Keeps a growing text's end in sight, unless the person has scrolled up to read. */
export class Scrolling {
  following = $state(true);
  #box: HTMLElement | undefined;

  /** An attachment for the box that scrolls, which has one child. */
  readonly watch = (box: HTMLElement): (() => void) => {
    this.#box = box;
    let top = box.scrollTop;
    const look = (): void => {
      if (box.scrollHeight - box.clientHeight - box.scrollTop <= SLACK) this.following = true;
      else if (box.scrollTop < top) this.following = false;
      top = box.scrollTop;
    };
    const observer = new ResizeObserver(() => {
      if (this.following) box.scrollTop = box.scrollHeight;
      look();
    });
    for (const element of [box, ...box.children]) observer.observe(element);
    box.addEventListener('scroll', look);
    return () => observer.disconnect();
  };

  follow(): void {
    this.following = true;
    this.#box?.scrollTo({ top: this.#box.scrollHeight });
  }
}

/** How long drawing may hold the page before input and painting get a turn, in milliseconds. */
const SLICE = 10;

const { port1, port2 } = new MessageChannel();
const waiting: (() => void)[] = [];
port1.onmessage = () => waiting.shift()?.();

/** Counted across calls, since many small frames can follow each other without a turn in between. */
let spent = 0;

/** Does `work` for every item. It returns a promise only if it had to let the page run in between. */
export function inSlices<Item>(items: Iterator<Item>, work: (item: Item) => void): void | Promise<void> {
  for (let next = items.next(); !next.done; next = items.next()) {
    const started = performance.now();
    work(next.value);
    spent += performance.now() - started;
    if (spent > SLICE) return nextTurn().then(() => inSlices(items, work));
  }
}

/** A timer would not do: in a background tab it waits a second or more, and the program would wait with it. */
function nextTurn(): Promise<void> {
  spent = 0;
  return new Promise((resolve) => {
    waiting.push(resolve);
    port2.postMessage(null);
  });
}

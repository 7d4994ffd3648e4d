/** Time, as the flow rules see it: milliseconds that only go forward. */
export interface Clock {
  now(): number;
  /** Returns the way to cancel. */
  after(ms: number, action: () => void): () => void;
}

export const systemClock: Clock = {
  now: () => performance.now(),
  after(ms, action) {
    const timer = setTimeout(action, ms);
    return () => clearTimeout(timer);
  },
};

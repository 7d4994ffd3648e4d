import { recall, store } from '../state/stored.ts';

const TEXT_SIZE = { least: 0.6, most: 2.5 };

const bounded = (size: number): number => Math.min(TEXT_SIZE.most, Math.max(TEXT_SIZE.least, size));

/** What this device is, and how its person wants terminals on it. */
class Device {
  /** A finger is the main pointer: a phone or a tablet, and not a laptop with a touch screen. */
  readonly touch = matchMedia('(pointer: coarse)').matches;
  screenReader = $state(recall('localStorage', 'screenReader') === 'on');
  /** Relative to the default font. */
  textSize = bounded(Number(recall('localStorage', 'textSize')) || 1);

  setScreenReader(on: boolean): void {
    this.screenReader = on;
    store('localStorage', 'screenReader', on ? 'on' : null);
  }

  scaleText(factor: number): void {
    this.textSize = bounded(this.textSize * factor);
    store('localStorage', 'textSize', String(this.textSize));
  }
}

export const device = new Device();

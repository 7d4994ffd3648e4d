import type { Attachment } from '../session/attachment.svelte.ts';
import { device } from './device.svelte.ts';

const STEP = 1.2;

interface Item {
  label: string;
  run: () => void;
}

/** The session menu's items for how this device shows a terminal. What a pinch does can be done without one. */
export function displayItems(attachment: Attachment): Item[] {
  const { handheld } = attachment;
  const item = (shown: boolean, label: string, run: () => void): Item[] =>
    shown ? [{ label, run: () => (run(), attachment.focus()) }] : [];
  return [
    ...item(handheld.fitting.possible, 'Fit to this screen', () => handheld.fitting.fit()),
    ...item(device.touch, 'Larger text', () => handheld.zoom(STEP)),
    ...item(device.touch, 'Smaller text', () => handheld.zoom(1 / STEP)),
    ...item(true, `Turn screen reader mode ${device.screenReader ? 'off' : 'on'}`, () =>
      device.setScreenReader(!device.screenReader),
    ),
  ];
}

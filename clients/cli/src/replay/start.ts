import { parseDuration } from '@ptyline/protocol';
import { InvalidArgumentError } from 'commander';
import { moment } from '../arguments.ts';

/** Milliseconds from a recording's start, or Unix milliseconds. */
export type Start = { offset: number } | { time: number };

const SPEED = { least: 0.01, most: 1_000_000 };

export function start(text: string): Start {
  const typed = text.trim();
  if (/^\d{4}-/.test(typed)) return { time: Date.parse(moment(typed)) };
  if (/^\d+(:[0-5]?\d){1,2}(\.\d+)?$/.test(typed))
    return { offset: Math.round(typed.split(':').reduce((sum, part) => sum * 60 + Number(part), 0) * 1000) };
  try {
    return { offset: parseDuration(typed) };
  } catch {
    throw new InvalidArgumentError('Write an offset such as 90s or 1:30, or a time such as 2026-01-31T14:00.');
  }
}

export function speed(text: string): number {
  const factor = Number(text.replace(/[x×]\s*$/i, ''));
  if (factor >= SPEED.least && factor <= SPEED.most) return factor;
  throw new InvalidArgumentError(`Write a number from ${SPEED.least} to ${SPEED.most}, such as 2 or 0.5.`);
}

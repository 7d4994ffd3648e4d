import type { Player } from './player.ts';

export const SPEEDS = [0.25, 0.5, 1, 1.5, 2, 4, 8, 16, 32];
/** Milliseconds that an arrow key moves. */
const JUMP = { short: 5000, long: 60_000 };
/** For this many milliseconds after a command starts, "previous" means the one before it. */
const JUST_STARTED = 1000;

/** A player's keys, by their names in a browser. `ptyline replay` and an exported page share them. */
export class Remote {
  /** In order. */
  commands: { cursor: number; time: number }[] = [];
  readonly #player: Player;
  /** Where a jump that has not been made yet goes, so that a held key adds up. */
  #heading: number | null = null;

  constructor(player: Player) {
    this.#player = player;
  }

  /** False for a key that means nothing here. */
  press(key: string, shift = false): boolean {
    const player = this.#player;
    const { cursor } = player.playhead.position;
    const jump = shift ? JUMP.long : JUMP.short;
    const before = player.time - (player.playing ? JUST_STARTED * player.speed : -1);
    if (key === ' ') this.toggle();
    else if (key === 'ArrowRight' || key === 'ArrowLeft') this.#jump(key === 'ArrowRight' ? jump : -jump);
    else if (key === '+' || key === '=') player.speed = SPEEDS.find((speed) => speed > player.speed) ?? player.speed;
    else if (key === '-') player.speed = SPEEDS.findLast((speed) => speed < player.speed) ?? player.speed;
    else if (key === 'n' || key === ']') this.#go(this.commands.find((next) => next.cursor > cursor)?.cursor);
    else if (key === 'p' || key === '[')
      this.#go(this.commands.findLast((last) => last.cursor < cursor && last.time < before)?.cursor ?? 0);
    else if (key === 'Home' || key === 'End') this.#go(key === 'Home' ? 0 : Number.MAX_SAFE_INTEGER);
    else if (key === 'i') player.skipIdle = !player.skipIdle;
    else return false;
    return true;
  }

  /** At the end, it starts again. */
  toggle(): void {
    const player = this.#player;
    if (player.playing) return player.pause();
    if (player.ended) this.#go(0);
    player.play();
  }

  #go(cursor: number | undefined): void {
    if (cursor !== undefined) void this.#player.seek({ cursor });
  }

  #jump(milliseconds: number): void {
    const time = (this.#heading = Math.max(0, Math.round((this.#heading ?? this.#player.time) + milliseconds)));
    void this.#player.seek({ time }).then(() => this.#heading === time && (this.#heading = null));
  }
}

/** As in "0:07", "12:30" and "1:02:03". */
export function describeClock(milliseconds: number): string {
  const seconds = Math.max(0, Math.floor(milliseconds / 1000));
  const two = (number: number): string => String(Math.floor(number) % 60).padStart(2, '0');
  const minutes = seconds < 3600 ? Math.floor(seconds / 60) : `${Math.floor(seconds / 3600)}:${two(seconds / 60)}`;
  return `${minutes}:${two(seconds)}`;
}

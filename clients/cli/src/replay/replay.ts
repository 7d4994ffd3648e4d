import { once } from 'node:events';
import type { Client } from '@ptyline/client';
import type { Recording } from '@ptyline/protocol';
import { describeClock, Player, Playhead, type Stage, type Tape, type Target } from '@ptyline/recording';
import { terminalSize } from '../attach/terminal.ts';
import { usage, type Invocation } from '../invocation.ts';
import type { Start } from './start.ts';
import { stream } from './stream.ts';
import { watch } from './watch.ts';

export interface ReplayOptions {
  speed: number;
  from?: Start;
  keepIdle?: boolean;
}

/** What both ways of playing are given. */
export interface Replay {
  invocation: Invocation;
  client: Client;
  recording: Recording;
  from: Target;
  playerOn: (stage: Stage, changed: () => void) => Player;
}

export async function replay(
  invocation: Invocation,
  client: Client,
  ref: string,
  options: ReplayOptions,
): Promise<void> {
  const recording = await client.call('recording.describe', { recording: ref });
  const from = targetOf(recording, options.from);
  const tape: Tape = async (query) => {
    if (process.stdout.writableNeedDrain) await once(process.stdout, 'drain');
    return (await client.call('recording.read', { recording: recording.id, ...query })).chunks;
  };
  const playerOn: Replay['playerOn'] = (stage, changed) => {
    const player = new Player(new Playhead(tape, stage), changed);
    [player.speed, player.skipIdle] = [options.speed, !options.keepIdle];
    return player;
  };
  client.persist();
  await (terminalSize() ? watch : stream)({ invocation, client, recording, from, playerOn });
}

function targetOf({ name, startedAt, endedAt }: Recording, from: Start | undefined): Target {
  const [first, last] = [Date.parse(startedAt), Date.parse(endedAt)];
  const time = !from ? first : 'time' in from ? from.time : first + from.offset;
  if (time > last)
    throw usage(
      `--from is past the end of ${name}, which lasts ${describeClock(last - first)}, from ${startedAt} to ${endedAt}.`,
    );
  return time > first ? { time } : { cursor: 0 };
}

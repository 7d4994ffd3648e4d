import { concealStretch, concealText, type Eraser } from '@ptyline/recording/erasing';
import { Turn } from '@ptyline/system';
import type { Screen } from '@ptyline/terminal';
import { headlessScreen } from '@ptyline/terminal/headless';
import { jsonOf, positionAfter, type LogRecord, type Size } from '../log/records.ts';
import type { Spool } from '../recording/spool.ts';
import type { Session } from '../session/session.ts';
import { saveStored } from '../session/store.ts';
import { eraseFromLog } from './log.ts';

/** Bytes of the log's end that are played to learn which lines are not from a stretch. */
const REPLAYED = 8 * 1024 * 1024;

/** For a session that was stopped, this is all that there is to erase from. */
export async function eraseFromSpool(spool: Spool, unstored: LogRecord[], eraser: Eraser): Promise<void> {
  const { directory, stored } = spool.source;
  spool.erased(await eraseFromLog(directory, unstored, eraser));
  const launch = eraser.launch(stored);
  if (JSON.stringify(launch) !== JSON.stringify({ command: stored.command, cwd: stored.cwd }))
    Object.assign(stored, launch, { erased: true });
  saveStored(directory, stored, true);
}

export async function eraseFromSession(session: Session, eraser: Eraser, scrollback: number): Promise<void> {
  const { stream, ledger, steps, shell, spool } = session;
  await session.settled();
  await eraseFromSpool(spool, stream.log.unstored, eraser);
  // The holder has its own copy of these, which it writes once the disk takes them.
  if (stream.log.unstored.length > 0)
    void stream
      .until(() => stream.log.unstored.length === 0)
      .then((stored) => (stored ? eraseFromSpool(spool, [], eraser) : undefined))
      .catch(() => session.logger.error('an erased text may be back in the log, so erase it again'));

  await session.settled();
  if (eraser.masks) await stream.revise((screen) => concealText(screen, eraser));
  else await concealOnScreen(session, scrollback);
  shell.recent.forget();
  session.remote?.forgetOutput();
  steps.last &&= eraser.fields(steps.last, Date.parse(steps.last.at));
  ledger.rewrite((entry) => eraser.fields(entry, NaN));
  session.announce();
}

async function concealOnScreen({ stream }: Session, scrollback: number): Promise<void> {
  const without = headlessScreen(stream.screen.size, scrollback);
  const turn = new Turn();
  let cursor = Math.max(0, stream.position.cursor - REPLAYED);
  function* playTo(end: number): Generator<void> {
    for (const record of stream.log.records('cursor', cursor)) {
      if (record.cursor >= end) return;
      yield* play(without, record);
      cursor = positionAfter(record).cursor;
    }
  }
  for (const steps = playTo(stream.position.cursor); !steps.next().done;) if (turn.over) await turn.next();
  await stream.revise((screen) => {
    Array.from(playTo(stream.position.cursor));
    concealStretch(screen, without);
  });
}

function* play(screen: Screen, record: LogRecord): Generator<void> {
  if (record.type === 'resize' || record.type === 'gap') screen.resize(jsonOf<Size>(record));
  if (record.type !== 'output' && record.type !== 'text') return;
  for (const piece of screen.pieces(record.data)) yield void screen.write(piece);
}

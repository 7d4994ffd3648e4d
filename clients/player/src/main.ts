/** The script of an exported page. */
import './page.css';
import { describeDuration, describeGap, describeClock, Player, Playhead, Remote, SPEEDS } from '@ptyline/recording';
import { listChapters } from './chapters.ts';
import { take, tapeOf } from './data.ts';
import page from './page.html';
import { openStage } from './stage.ts';

const [[about], chapters, chunks] = [take('about'), take('chapter'), take('chunk')];
if (!about) throw new Error('This page has no recording.');
const [start, end] = [Date.parse(about.startedAt), Date.parse(about.endedAt)];

document.body.innerHTML = page;
const part = <Kind extends HTMLElement>(id: string): Kind => document.getElementById(id) as Kind;
const [position, idle] = [part<HTMLInputElement>('position'), part<HTMLInputElement>('idle')];
const speed = part<HTMLSelectElement>('speed');

document.title = `${about.name} · ptyline`;
part('name').textContent = about.name;
part('facts').textContent = [
  ...[about.host ?? 'imported', about.workspace],
  ...[new Date(start).toLocaleString([], { timeZoneName: 'short' }), describeDuration(end - start)],
].join(' · ');
position.max = String(end - start);
speed.append(...SPEEDS.map((each) => new Option(`${each}×`, String(each))));

const player = new Player(new Playhead(tapeOf(chunks), openStage(part('terminal'), part('stage'))), show);
const remote = new Remote(player);
remote.commands = chapters.filter(({ kind }) => kind === 'command');
// Someone who has paused wants to read what a command printed, and not to wait for it.
const markChapter = listChapters(part('chapters'), part('chapter'), chapters, start, ({ kind, cursor, endCursor }) => {
  void player.seek({ cursor: kind === 'gap' ? cursor + 1 : player.playing ? cursor : (endCursor ?? cursor) });
});

function show(): void {
  const { time, playing, error, playhead } = player;
  const clock = `${describeClock(time - start)} / ${describeClock(end - start)}`;
  const notice = error?.message ?? (playhead.gap ? describeGap(playhead.gap) : '');
  part('play').textContent = playing ? 'Pause' : 'Play';
  part('clock').textContent = position.ariaValueText = clock;
  part('clock').title = new Date(time).toLocaleString();
  if (part('notice').textContent !== notice) part('notice').textContent = notice;
  if (!position.matches(':active')) position.valueAsNumber = time - start;
  if (speed.value !== String(player.speed)) speed.value = String(player.speed);
  idle.checked = player.skipIdle;
  markChapter(playhead.position.cursor);
}

part('play').onclick = () => remote.toggle();
position.oninput = () => void player.seek({ time: start + position.valueAsNumber });
speed.oninput = () => (player.speed = Number(speed.value));
idle.oninput = () => (player.skipIdle = idle.checked);
document.addEventListener(
  'keydown',
  (event) => {
    const ownKey = event.key === ' ' && (event.target === idle || event.target === speed);
    if (ownKey || event.ctrlKey || event.metaKey || event.altKey || !remote.press(event.key, event.shiftKey)) return;
    event.preventDefault();
    show();
  },
  { capture: true },
);
// The last screen stands for the recording until it is played, which starts it over.
remote.press('End');

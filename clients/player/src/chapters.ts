import { describeClock, type Chapter } from '@ptyline/recording';
import { printable } from '@ptyline/terminal';

/** Fills the list. Gives the way to mark the chapter that a cursor is in. */
export function listChapters(
  list: HTMLElement,
  template: HTMLTemplateElement,
  chapters: Chapter[],
  start: number,
  choose: (chapter: Chapter) => void,
): (cursor: number) => void {
  const buttons = chapters.map((chapter) => {
    const item = template.content.firstElementChild?.cloneNode(true) as HTMLElement;
    const button = item.firstElementChild as HTMLElement;
    const { kind, time, text, exitCode, detail } = chapter;
    [describeClock(time - start), text.replaceAll('\n', ' ↵ '), exitCode ? `exit ${exitCode}` : '', detail].forEach(
      (part, index) => button.children[index]?.append(printable(part)),
    );
    item.className = kind;
    button.title = `${text}\n${detail}`;
    button.onclick = () => choose(chapter);
    list.append(item);
    return button;
  });
  let current: HTMLElement | undefined;
  return (cursor) => {
    const button = buttons[chapters.findLastIndex((chapter) => chapter.cursor <= cursor)];
    if (button === current) return;
    current?.removeAttribute('aria-current');
    current = button;
    current?.setAttribute('aria-current', 'true');
    current?.scrollIntoView({ block: 'nearest' });
  };
}

import { StateEffect, StateField, type Extension, type Range } from '@codemirror/state';
import { Decoration, EditorView, ViewPlugin, WidgetType } from '@codemirror/view';
import { NOTES, type NotesPresence, type NotesSelection } from '@ptyline/protocol';
import * as Y from 'yjs';

type Place = NotesSelection['head'];

/** Milliseconds between two reports of one's own cursor. */
const REPORT_PAUSE = 120;

export const setOthers = StateEffect.define<Other[]>();

const others = StateField.define<Other[]>({
  create: () => [],
  update: (value, { effects }) => effects.findLast((effect) => effect.is(setOthers))?.value ?? value,
});

/** Someone else in the notes, as they are drawn. */
export type Other = NotesPresence & { colour: string };

/** Members next to each other in the list get hues far apart. The page's own background reads on each. */
export function colourOf(name: string, members: { name: string }[]): string {
  const hue = 250 + 137.5 * members.findIndex((member) => member.name === name);
  return `light-dark(oklch(0.48 0.13 ${hue}), oklch(0.8 0.11 ${hue}))`;
}

class Caret extends WidgetType {
  readonly #who: Other;

  constructor(who: Other) {
    super();
    this.#who = who;
  }

  /** One that has moved is drawn anew, which shows its name again. */
  override eq(other: Caret): boolean {
    return JSON.stringify(other.#who) === JSON.stringify(this.#who);
  }

  toDOM(): HTMLElement {
    const caret = Object.assign(document.createElement('span'), { className: 'caret', ariaHidden: 'true' });
    caret.dataset.name = this.#who.actor.name;
    caret.style.setProperty('--who', this.#who.colour);
    return caret;
  }
}

/** Draws the others' cursors, and reports this one. It must come after the extension that syncs `doc`. */
export function cursors(doc: Y.Doc, report: (selection: NotesSelection | null) => void): Extension {
  const text = doc.getText(NOTES.text);
  const placeOf = (index: number): Place => Y.createRelativePositionFromTypeIndex(text, index).item;
  const indexOf = (item: Place): number | undefined =>
    Y.createAbsolutePositionFromRelativePosition(Y.createRelativePositionFromJSON({ tname: NOTES.text, item }), doc)
      ?.index;

  function marksOf(who: Other, length: number): Range<Decoration>[] {
    const [anchor, head] = who.selection ? [indexOf(who.selection.anchor), indexOf(who.selection.head)] : [];
    if (anchor === undefined || head === undefined || Math.max(anchor, head) > length) return [];
    const caret = Decoration.widget({ widget: new Caret(who), side: 1 }).range(head);
    if (anchor === head) return [caret];
    const tint = Decoration.mark({ class: 'chosen', attributes: { style: `--who: ${who.colour}` } });
    return [caret, tint.range(Math.min(anchor, head), Math.max(anchor, head))];
  }

  return [
    others,
    EditorView.decorations.of(({ state }) =>
      Decoration.set(
        state.field(others).flatMap((who) => marksOf(who, state.doc.length)),
        true,
      ),
    ),
    ViewPlugin.define((view) => {
      let timer: ReturnType<typeof setTimeout> | undefined;
      let placed = false;
      const send = (): void => {
        const { anchor, head } = view.state.selection.main;
        timer = undefined;
        report({ anchor: placeOf(anchor), head: placeOf(head) });
      };
      return {
        update() {
          if ((placed ||= view.hasFocus)) timer ??= setTimeout(send, REPORT_PAUSE);
        },
        destroy() {
          clearTimeout(timer);
          report(null);
        },
      };
    }),
  ];
}

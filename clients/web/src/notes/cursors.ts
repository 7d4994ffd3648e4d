import { StateEffect, StateField, type Extension, type Range } from '@codemirror/state';
import { Decoration, EditorView, ViewPlugin, WidgetType } from '@codemirror/view';
import { NOTES, type NotesPresence, type NotesSelection } from '@ptyline/protocol';
import * as Y from 'yjs';

type Place = NotesSelection['head'];

/** Milliseconds between two reports of one's own cursor. */
const REPORT_PAUSE = 120;

export const setOthers = StateEffect.define<NotesPresence[]>();

const others = StateField.define<NotesPresence[]>({
  create: () => [],
  update: (value, { effects }) => effects.findLast((effect) => effect.is(setOthers))?.value ?? value,
});

/** A person's colour, the same for everyone. White text reads on it in a light page, and dark text in a dark one. */
export function colourOf(id: string): string {
  const hue = [...id].reduce((sum, character) => (sum * 31 + character.charCodeAt(0)) % 360, 0);
  return `light-dark(oklch(0.48 0.13 ${hue}), oklch(0.8 0.11 ${hue}))`;
}

class Caret extends WidgetType {
  readonly #who: NotesPresence;

  constructor(who: NotesPresence) {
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
    caret.style.setProperty('--who', colourOf(this.#who.actor.id));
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

  function marksOf(who: NotesPresence, length: number): Range<Decoration>[] {
    const [anchor, head] = who.selection ? [indexOf(who.selection.anchor), indexOf(who.selection.head)] : [];
    if (anchor === undefined || head === undefined || Math.max(anchor, head) > length) return [];
    const caret = Decoration.widget({ widget: new Caret(who), side: 1 }).range(head);
    if (anchor === head) return [caret];
    const tint = Decoration.mark({ class: 'chosen', attributes: { style: `--who: ${colourOf(who.actor.id)}` } });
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

import { defaultKeymap } from '@codemirror/commands';
import { markdownKeymap, markdownLanguage } from '@codemirror/lang-markdown';
import { Compartment, EditorState, Prec, type Extension } from '@codemirror/state';
import { EditorView, keymap, placeholder } from '@codemirror/view';
import { NOTES, type NotesSelection } from '@ptyline/protocol';
import { yCollab, ySyncAnnotation, yUndoManagerKeymap } from 'y-codemirror.next';
import * as Y from 'yjs';
import { notices } from '../state/notices.svelte.ts';
import { cursors, setOthers, type Other } from './cursors.ts';
import './editor.css';
import { markup } from './markup.ts';

/** The command palette has the chord with which CodeMirror deletes a line. */
const KEYS = defaultKeymap.filter(({ key }) => key !== 'Shift-Mod-k');

const WRITABLE: Extension = [keymap.of(yUndoManagerKeymap), placeholder('Write in Markdown. Everyone here sees it.')];

/** It can still take the focus, to select and to follow links. Yjs's undo does not heed `readOnly`. */
const READ_ONLY: Extension = [
  EditorState.readOnly.of(true),
  EditorView.contentAttributes.of({ inputmode: 'none' }),
  Prec.highest(EditorView.domEventHandlers({ beforeinput: () => true })),
  placeholder('Nobody has written anything yet.'),
];

const withinLimit = EditorState.transactionFilter.of((change) => {
  const { length } = change.newDoc;
  if (length <= Math.max(NOTES.length, change.startState.doc.length) || change.annotation(ySyncAnnotation))
    return change;
  const text = `Notes hold at most ${NOTES.length.toLocaleString('en-US')} characters. Delete some, or add less.`;
  notices.show({ text, tone: 'error' });
  return [];
});

/** CodeMirror on one Yjs document. Undo takes back only this editor's own edits, and Tab leaves it. */
export class Editor {
  readonly #view: EditorView;
  readonly #undoer: Y.UndoManager;
  readonly #access = new Compartment();

  constructor(parent: HTMLElement, doc: Y.Doc, label: string, report: (selection: NotesSelection | null) => void) {
    const text = doc.getText(NOTES.text);
    this.#undoer = new Y.UndoManager(text);
    this.#view = new EditorView({
      parent,
      doc: text.toJSON(),
      extensions: [
        // Positions must be those of Yjs, so a CR is a character like any other, and none is pasted.
        EditorState.lineSeparator.of('\n'),
        EditorView.clipboardInputFilter.of((pasted) => pasted.replace(/\r\n?/g, '\n')),
        EditorView.lineWrapping,
        EditorView.contentAttributes.of({ 'aria-label': label, tabindex: '0', autocapitalize: 'sentences' }),
        withinLimit,
        this.#access.of(READ_ONLY),
        yCollab(text, null, { undoManager: this.#undoer }),
        cursors(doc, report),
        markdownLanguage,
        markup,
        keymap.of([...markdownKeymap, ...KEYS]),
      ],
    });
  }

  allow(editing: boolean): void {
    this.#view.dispatch({ effects: this.#access.reconfigure(editing ? WRITABLE : READ_ONLY) });
  }

  showOthers(others: Other[]): void {
    this.#view.dispatch({ effects: setOthers.of(others) });
  }

  /** Puts the cursor at the end, where an incident's latest entry is. */
  goToEnd(): void {
    this.#view.dispatch({ selection: { anchor: this.#view.state.doc.length }, scrollIntoView: true });
  }

  showEnd(): void {
    this.#view.dispatch({ effects: EditorView.scrollIntoView(this.#view.state.doc.length) });
  }

  focus(): void {
    this.#view.focus();
  }

  undo(): void {
    this.#undoer.undo();
  }

  redo(): void {
    this.#undoer.redo();
  }

  dispose(): void {
    this.#view.destroy();
    this.#undoer.destroy();
  }
}

import { syntaxTree } from '@codemirror/language';
import type { EditorState, Extension, Range } from '@codemirror/state';
import { Decoration, EditorView, keymap, WidgetType } from '@codemirror/view';
import { pathOf } from '../address.ts';

type SyntaxNode = ReturnType<typeof syntaxTree>['topNode'];

/** The class in editor.css for each kind of Markdown node. */
const CLASSES: [RegExp, Decoration][] = Object.entries({
  heading: /^(ATX|Setext)Heading/,
  strong: /^StrongEmphasis$/,
  emphasis: /^Emphasis$/,
  struck: /^Strikethrough$/,
  code: /^InlineCode$/,
  syntax: /^\w+Mark$|^CodeInfo$|^TaskMarker$|^HorizontalRule$|^TableDelimiter$/,
}).map(([name, nodes]) => [nodes, Decoration.mark({ class: name })]);
const LINK = Decoration.mark({ class: 'link' });
const FENCED = Decoration.line({ class: 'fenced' });

/** An address of the app's own opens in this tab, and any other in a new one. */
function anchorTo(url: URL): HTMLAnchorElement {
  const outside = pathOf(url) === null && { target: '_blank', rel: 'noopener noreferrer' };
  return Object.assign(document.createElement('a'), { href: url.href, ...outside });
}

/** What a finger or a mouse presses to follow a link, since pressing the link's text puts the cursor there. */
class Opener extends WidgetType {
  readonly #url: URL;

  constructor(url: URL) {
    super();
    this.#url = url;
  }

  override eq(other: Opener): boolean {
    return other.#url.href === this.#url.href;
  }

  toDOM(): HTMLElement {
    const { href } = this.#url;
    return Object.assign(anchorTo(this.#url), {
      className: 'opener',
      title: href,
      ariaLabel: `Open ${href}`,
      tabIndex: -1,
      onmousedown: (event: MouseEvent) => event.preventDefault(),
    });
  }
}

/** The web address of a link, or of an address that stands alone. */
function targetOf(state: EditorState, node: SyntaxNode): URL | null {
  const alone = node.name === 'URL' && node.parent?.name !== 'Link';
  const address = alone ? node : node.name === 'Link' ? node.getChildren('URL').at(-1) : null;
  const text = address ? state.sliceDoc(address.from, address.to).replace(/^<|>$/g, '') : '';
  const whole = text.replace(/^www\./, 'https://$&');
  return /^(https?:\/\/|\/)/i.test(whole) && URL.canParse(whole, location.href) ? new URL(whole, location.href) : null;
}

function linkMarks({ state, hasFocus }: EditorView, node: SyntaxNode): Range<Decoration>[] {
  const url = targetOf(state, node);
  if (!url) return [];
  const [{ from, to }, widget] = [node, new Opener(url)];
  const tail = node.getChildren('LinkMark')[2]?.from;
  const editing = hasFocus && state.selection.ranges.some((range) => range.from <= to && range.to >= from);
  // Away from the cursor, the opener takes the place of "(address)".
  return tail !== undefined && !editing && state.doc.lineAt(tail).to >= to
    ? [LINK.range(from, tail), Decoration.replace({ widget }).range(tail, to)]
    : [LINK.range(from, to), Decoration.widget({ widget, side: -1 }).range(to)];
}

function marksIn(view: EditorView): Range<Decoration>[] {
  const [{ state, viewport }, marks] = [view, [] as Range<Decoration>[]];
  syntaxTree(state).iterate({
    ...viewport,
    enter({ name, from, to, node }) {
      const [, look] = CLASSES.find(([nodes]) => nodes.test(name)) ?? [];
      if (look && from < to) marks.push(look.range(from, to));
      marks.push(...linkMarks(view, node));
      if (name !== 'FencedCode') return;
      for (let at = Math.max(from, viewport.from); at <= Math.min(to, viewport.to); at = state.doc.lineAt(at).to + 1)
        marks.push(FENCED.range(state.doc.lineAt(at).from));
    },
  });
  return marks;
}

function follow(view: EditorView, at: number | null): boolean {
  if (at === null) return false;
  for (const side of [1, -1] as const) {
    for (let node: SyntaxNode | null = syntaxTree(view.state).resolveInner(at, side); node; node = node.parent) {
      const url = targetOf(view.state, node);
      if (!url) continue;
      // The router hears only the clicks of what is in the page.
      const anchor = document.body.appendChild(anchorTo(url));
      anchor.click();
      anchor.remove();
      return true;
    }
  }
  return false;
}

/** Markdown's looks, and following its links. */
export const markup: Extension = [
  EditorView.decorations.of((view) => Decoration.set(marksIn(view), true)),
  keymap.of([{ key: 'Mod-Enter', run: (view) => follow(view, view.state.selection.main.head) }]),
  EditorView.domEventHandlers({
    mousedown: (event, view) =>
      event.button === 0 && (event.ctrlKey || event.metaKey) && follow(view, view.posAtCoords(event)),
  }),
];

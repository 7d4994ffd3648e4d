import * as Y from 'yjs';

/**
 * Whether each item after the state vector `before` names two neighbours that were side by side for its author. Yjs
 * takes any two, and copies then order the text by the order in which they got it.
 */
export function wellPlaced(doc: Y.Doc, text: Y.Text, before: Map<number, number>): boolean {
  const starts = new Map<Y.AbstractStruct, number>();
  for (let [item, at] = [text._start, 0]; item; [item, at] = [item.right, at + item.length]) starts.set(item, at);

  const itemOf = (id: Y.ID): Y.Item => Y.getItem(doc.store, id);
  /** Where a character is among all, the deleted ones too. NaN, which fails every comparison, if it is not in the text. */
  const rank = (id: Y.ID): number => (starts.get(itemOf(id)) ?? NaN) + id.clock - itemOf(id).id.clock;
  const leftOf = (id: Y.ID): number => {
    const item = itemOf(id);
    return id.clock > item.id.clock ? rank(id) - 1 : item.origin ? rank(item.origin) : -1;
  };
  const rightOf = (id: Y.ID): number => {
    const { rightOrigin } = itemOf(id);
    return rightOrigin ? rank(rightOrigin) : Infinity;
  };

  return [...doc.store.clients].every(([client, structs]) => {
    const known = before.get(client) ?? 0;
    const fresh = known < Y.getState(doc.store, client) ? structs.slice(Y.findIndexSS(structs, known)) : [];
    return fresh.every(({ id }) => {
      const [{ origin, rightOrigin }, left, right] = [itemOf(id), leftOf(id), rightOf(id)];
      return (
        left < rank(id) &&
        rank(id) < right &&
        (!origin || rightOf(origin) >= right) &&
        (!rightOrigin || leftOf(rightOrigin) <= left)
      );
    });
  });
}

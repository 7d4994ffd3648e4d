import { createParser } from 'eventsource-parser';
import { waitFor } from './machine.ts';

/** Reads a response's server-sent events as they come. `ended` resolves when it ends, or breaks. */
export function readEvents(response) {
  const stream = {
    response,
    events: [],
    comments: 0,
    named: (name) => stream.events.filter(({ event }) => event === name).map(({ data }) => data),
    next: (name, matches = () => true) =>
      waitFor(
        () => `a ${name} event, after ${JSON.stringify(stream.events).slice(-1000)}`,
        () => stream.named(name).find(matches),
      ),
    close: () => reader.cancel(),
  };
  const parser = createParser({
    onEvent: ({ event, id, data }) => stream.events.push({ event, id, data: JSON.parse(data) }),
    onComment: () => stream.comments++,
  });
  const reader = response.body.pipeThrough(new TextDecoderStream()).getReader();
  stream.ended = (async () => {
    for (let part; !(part = await reader.read().catch(() => ({ done: true }))).done;) parser.feed(part.value);
  })();
  return stream;
}

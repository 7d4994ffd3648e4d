import type { SentRequest } from '@ptyline/protocol';

type Content = string | Block[] | null | undefined;

interface Block {
  type?: string;
  text?: string;
  name?: string;
  input?: unknown;
  content?: Content;
}

interface Body {
  system?: Content;
  messages: { role: string; content: Content; tool_calls?: { function: { name: string; arguments: string } }[] }[];
}

/** The body of a request, in either format, for reading. */
export function messagesOf(body: string): SentRequest['messages'] {
  const { system, messages } = JSON.parse(body) as Body;
  const all: Body['messages'] = system ? [{ role: 'system', content: system }, ...messages] : messages;
  return all.map(({ role, content, tool_calls: calls = [] }) => {
    const results = Array.isArray(content) && content.every(({ type }) => type === 'tool_result');
    const lines = [textOf(content), ...calls.map((call) => `${call.function.name} ${call.function.arguments}`)];
    return { role: results ? 'tool' : role, text: lines.filter(Boolean).join('\n\n') };
  });
}

function textOf(content: Content): string {
  if (!Array.isArray(content)) return content ?? '';
  return content
    .map((block) =>
      block.type === 'tool_use'
        ? `${block.name} ${JSON.stringify(block.input)}`
        : (block.text ?? textOf(block.content)),
    )
    .filter(Boolean)
    .join('\n\n');
}

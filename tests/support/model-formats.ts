// What each provider puts on the wire. It uses none of the relay's code or libraries.
const data = (value) => `data: ${JSON.stringify(value)}\n\n`;
const event = (value) => `event: ${value.type}\n${data(value)}`;
const halves = (text) => [text.slice(0, text.length >> 1), text.slice(text.length >> 1)];

/** Anthropic's Messages stream. Each function gives the next bytes. */
export function messagesStream({ model }, usage) {
  let [index, open] = [-1, null];
  const close = () => (open ? ((open = null), event({ type: 'content_block_stop', index })) : '');
  function start(block) {
    if (open === block.type && !block.id) return '';
    const closed = close();
    open = block.type;
    return closed + event({ type: 'content_block_start', index: ++index, content_block: block });
  }
  const delta = (delta) => event({ type: 'content_block_delta', index, delta });
  const message = { id: 'msg_01', type: 'message', role: 'assistant', model, content: [], stop_reason: null };
  return {
    begin: () =>
      event({ type: 'message_start', message: { ...message, usage: { input_tokens: usage.input, output_tokens: 1 } } }),
    ping: () => event({ type: 'ping' }),
    text: (text) => start({ type: 'text', text: '' }) + delta({ type: 'text_delta', text }),
    reasoning: (thinking) =>
      start({ type: 'thinking', thinking: '' }) +
      delta({ type: 'thinking_delta', thinking }) +
      delta({ type: 'signature_delta', signature: 'c2lnbmVk' }),
    tool: (id, name, json) =>
      start({ type: 'tool_use', id: `toolu_${id}`, name, input: {} }) +
      halves(json)
        .map((partial_json) => delta({ type: 'input_json_delta', partial_json }))
        .join(''),
    error: () => event({ type: 'error', error: { type: 'overloaded_error', message: 'Overloaded' } }),
    end(reason) {
      const stop_reason = { stop: 'end_turn', tools: 'tool_use', length: 'max_tokens', refused: 'refusal' }[reason];
      const last = { delta: { stop_reason, stop_sequence: null }, usage: { output_tokens: usage.output } };
      return close() + event({ type: 'message_delta', ...last }) + event({ type: 'message_stop' });
    },
  };
}

/** OpenAI's chat completions stream. Ollama sends each tool call whole. */
export function completionsStream({ model, stream_options }, usage, provider) {
  let index = -1;
  const chunk = (more) => data({ id: 'chatcmpl-1', object: 'chat.completion.chunk', created: 1, model, ...more });
  const delta = (delta, finish_reason = null) => chunk({ choices: [{ index: 0, delta, finish_reason }] });
  return {
    begin: () => delta({ role: 'assistant', content: '' }),
    ping: () => ': OPENROUTER PROCESSING\n\n',
    text: (content) => delta({ content }),
    reasoning: (text) => delta(provider === 'ollama' ? { content: '', reasoning: text } : { reasoning_content: text }),
    tool(id, name, json) {
      const [first, ...rest] = provider === 'ollama' ? [json] : ['', ...halves(json)];
      const call = { index: ++index, id: `call_${id}`, type: 'function', function: { name, arguments: first } };
      return [call, ...rest.map((piece) => ({ index, function: { arguments: piece } }))]
        .map((each) => delta({ tool_calls: [each] }))
        .join('');
    },
    error: () => data({ error: { message: 'The server had an error.', type: 'server_error', code: null } }),
    end(reason) {
      const finish = { stop: 'stop', tools: 'tool_calls', length: 'length', refused: 'content_filter' }[reason];
      const { input: prompt_tokens, output: completion_tokens } = usage;
      const counts = { prompt_tokens, completion_tokens, total_tokens: prompt_tokens + completion_tokens };
      const counted = stream_options?.include_usage ? chunk({ choices: [], usage: counts }) : '';
      return `${delta({}, finish)}${counted}data: [DONE]\n\n`;
    },
  };
}

const anthropic = (status, type, message, headers) => ({
  status,
  headers,
  body: { type: 'error', error: { type, message }, request_id: 'req_01' },
});
const openai = (status, type, code, message, headers) => ({
  status,
  headers,
  body: { error: { message, type, param: null, code } },
});
const BAD = 'invalid_request_error';

/** A provider's own refusal, by a name that is the same for all of them. */
export function refusal(provider, name, { model, key = '', retryAfter = 1 }) {
  const wait = { 'retry-after': String(retryAfter) };
  const hint = `${key.slice(0, 8)}${'*'.repeat(12)}${key.slice(-4)}`;
  const tooLong = "This model's maximum context length is 8192 tokens. However, your messages resulted in 9000 tokens.";
  const common = {
    bad_key: openai(401, BAD, 'invalid_api_key', `Incorrect API key provided: ${hint}.`),
    forbidden: openai(403, 'request_forbidden', 'unsupported_country_region_territory', 'Country not supported'),
    no_model: openai(404, BAD, 'model_not_found', `The model \`${model}\` does not exist or you do not have access.`),
    rate_limit: openai(429, 'tokens', 'rate_limit_exceeded', `Rate limit reached for ${model}.`, wait),
    no_credit: openai(429, 'insufficient_quota', 'insufficient_quota', 'You exceeded your current quota.'),
    too_long: openai(400, BAD, 'context_length_exceeded', tooLong),
    overloaded: openai(503, 'server_error', null, 'The engine is currently overloaded, please try again later.'),
    no_tools: openai(400, BAD, null, 'tools is not supported in this model.'),
  };
  const own = {
    anthropic: {
      bad_key: anthropic(401, 'authentication_error', 'invalid x-api-key'),
      forbidden: anthropic(403, 'permission_error', 'Your API key does not have permission to use the resource.'),
      no_model: anthropic(404, 'not_found_error', `model: ${model}`),
      rate_limit: anthropic(429, 'rate_limit_error', 'This request would exceed the rate limit.', wait),
      no_credit: anthropic(400, BAD, 'Your credit balance is too low to access the Anthropic API.'),
      too_long: anthropic(400, BAD, 'prompt is too long: 210000 tokens > 200000 maximum'),
      overloaded: anthropic(529, 'overloaded_error', 'Overloaded'),
    },
    ollama: {
      no_model: openai(404, 'not_found_error', null, `model '${model}' not found`),
      overloaded: openai(503, 'api_error', null, 'server busy, please try again.  maximum pending requests exceeded'),
      no_tools: openai(400, BAD, null, `registry.ollama.ai/library/${model} does not support tools`),
    },
  };
  const found = own[provider]?.[name] ?? common[name];
  if (!found) throw new Error(`There is no refusal named ${name}.`);
  return found;
}

export function modelList(provider, names) {
  return provider === 'anthropic'
    ? { data: names.map((id) => ({ type: 'model', id, display_name: id })), has_more: false }
    : { object: 'list', data: names.map((id) => ({ id, object: 'model', created: 1, owned_by: 'library' })) };
}

/** A request's system text, messages and tool names, the same for both formats. A tool's result has the role `tool`. */
export function readRequest({ system = [], messages, tools = [] }) {
  const textOf = (content) =>
    typeof content === 'string'
      ? content
      : (content ?? []).map((part) => part.text ?? (part.content ? textOf(part.content) : '')).join('\n');
  const all = messages.map(({ role, content }) => ({
    role: content?.[0]?.type === 'tool_result' ? 'tool' : role,
    text: textOf(content),
  }));
  return {
    system: all.find(({ role }) => role === 'system')?.text ?? textOf(system),
    messages: all.filter(({ role }) => role !== 'system'),
    tools: tools.map((tool) => tool.name ?? tool.function.name),
  };
}

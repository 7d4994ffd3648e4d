import { Client, StreamableHTTPClientTransport } from '@modelcontextprotocol/client';
import { StdioClientTransport } from '@modelcontextprotocol/client/stdio';

/** The official MCP client. `era` is `legacy` for the protocols before 2026. */
async function connect(machine, transport, era) {
  const client = new Client(
    { name: 'test', version: '1' },
    { versionNegotiation: { mode: era === 'legacy' ? 'legacy' : { pin: '2026-07-28' } } },
  );
  machine.onClose(() => client.close());
  await client.connect(transport);
  // From now on it holds results to their output schemas.
  const { tools } = await client.listTools();
  const result = (name, input = {}, options = {}) => client.callTool({ name, arguments: input }, options);
  return {
    client,
    tools,
    result,
    /** Uses a tool that must succeed, and gives its structured result. */
    async use(name, input, options) {
      const { isError, content, structuredContent } = await result(name, input, options);
      if (isError) throw new Error(`${name} failed: ${content[0].text}`);
      return structuredContent;
    },
    /** Uses a tool that must fail, and gives its error. */
    async error(name, input, options) {
      const { isError, content, structuredContent } = await result(name, input, options);
      if (!isError) throw new Error(`${name} succeeded: ${content[0].text}`);
      return structuredContent.error;
    },
  };
}

export function overHttp(machine, url, token, era = 'legacy') {
  const requestInit = { headers: { authorization: `Bearer ${token}` } };
  return connect(machine, new StreamableHTTPClientTransport(new URL(`${url}/mcp`), { requestInit }), era);
}

/** `server` overrides how the server is started, as an entry in a client's configuration does. */
export function overStdio(machine, server = {}, era = 'legacy') {
  const defaults = { command: process.execPath, args: [machine.bin, 'mcp'], cwd: machine.directory, env: machine.env };
  return connect(machine, new StdioClientTransport({ ...defaults, ...server }), era);
}

export const PROVIDER_NAMES = ['anthropic', 'openai', 'ollama', 'openai-compatible'] as const;
export type ProviderName = (typeof PROVIDER_NAMES)[number];

interface ProviderDefaults {
  label: string;
  url: string | null;
  /** Null takes the first that the server lists. */
  model: string | null;
  /** The tokens that a request and its answer may take together. */
  context: number;
}

export const PROVIDERS: Record<ProviderName, ProviderDefaults> = {
  anthropic: { label: 'Anthropic', url: 'https://api.anthropic.com/v1', model: 'claude-sonnet-5-5', context: 32_768 },
  openai: { label: 'OpenAI', url: 'https://api.openai.com/v1', model: 'gpt-5.4-mini', context: 32_768 },
  // Ollama's own default. It drops the start of a longer prompt and says nothing, and /v1 cannot ask for more.
  ollama: { label: 'Ollama', url: 'http://127.0.0.1:11434/v1', model: null, context: 4096 },
  'openai-compatible': { label: 'OpenAI-compatible', url: null, model: null, context: 16_384 },
};

export const CONTEXT_TOKENS = { min: 2048, max: 2_000_000 } as const;

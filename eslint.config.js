import js from '@eslint/js';
import svelte from 'eslint-plugin-svelte';
import { defineConfig, globalIgnores } from 'eslint/config';
import globals from 'globals';
import ts from 'typescript-eslint';

const SOURCE = ['{packages,services,clients}/*/src/**/*.ts', 'bench/**/*.ts'];
const TESTS = ['**/*.test.ts', 'tests/**'];

/** Which of our packages each part may import. Nothing imports a service or a client. */
const MAY_IMPORT = {
  'packages/protocol': [],
  'packages/terminal': [],
  'packages/system': ['protocol'],
  'packages/client': ['protocol', 'system'],
  'packages/files': ['protocol', 'system'],
  'packages/picture': ['protocol', 'terminal'],
  'packages/recording': ['protocol', 'terminal', 'system'],
  'packages/mcp': ['protocol', 'terminal', 'system', 'client', 'picture'],
  'services/agent-host': ['protocol', 'terminal', 'system', 'client', 'recording', 'files'],
  'services/relay': ['protocol', 'terminal', 'system', 'recording', 'mcp'],
  'clients/cli': ['protocol', 'terminal', 'system', 'client', 'picture', 'recording', 'mcp', 'files'],
  'clients/player': ['protocol', 'terminal', 'recording'],
  'clients/web': ['protocol', 'terminal', 'client', 'recording'],
};
const RUNS_IN_BROWSERS = ['packages/protocol', 'packages/terminal', 'clients/player', 'clients/web'];

const importDirections = Object.entries(MAY_IMPORT).map(([part, allowed]) => ({
  files: [`${part}/src/**`],
  ignores: TESTS,
  rules: {
    'no-restricted-imports': [
      'error',
      {
        patterns: [
          {
            regex: `^@ptyline/(?!(${allowed.join('|')})(/|$))`,
            message: `${part} may import only: ${allowed.join(', ') || 'nothing of ours'}.`,
          },
          {
            regex: '^(\\.\\./)+(packages|services|clients|tests|[\\w-]+/src)/',
            message: 'Import another part by its package name.',
          },
          ...(RUNS_IN_BROWSERS.includes(part) ? [{ regex: '^(node:|ws$)', message: `${part} runs in browsers.` }] : []),
        ],
      },
    ],
  },
}));

export default defineConfig(
  globalIgnores(['dist', '**/.turbo']),
  js.configs.recommended,
  ts.configs.recommended,
  svelte.configs.recommended,
  {
    languageOptions: { globals: globals.node },
    // Escape sequences are this project's subject.
    rules: {
      'no-control-regex': 'off',
      eqeqeq: 'error',
      '@typescript-eslint/no-unused-vars': ['error', { argsIgnorePattern: '^_', ignoreRestSiblings: true }],
    },
  },
  {
    files: SOURCE,
    ignores: TESTS,
    // The rules that need types are in .oxlintrc.json, since oxlint runs them in a fraction of the time.
    rules: {
      '@typescript-eslint/explicit-module-boundary-types': 'error',
      '@typescript-eslint/no-non-null-assertion': 'error',
    },
  },
  {
    files: ['**/*.svelte', '**/*.svelte.ts'],
    languageOptions: {
      parser: svelte.configs.base.find((config) => config.languageOptions?.parser).languageOptions.parser,
      parserOptions: { parser: ts.parser },
    },
  },
  { files: ['clients/{player,web}/src/**', 'tests/web/**'], languageOptions: { globals: globals.browser } },
  {
    files: TESTS,
    rules: {
      'no-restricted-syntax': [
        'error',
        {
          selector: "CallExpression[callee.property.name='toMatchObject'] Property > Literal[regex]",
          message: 'In toMatchObject a bare pattern matches anything. Use expect.stringMatching.',
        },
      ],
    },
  },
  importDirections,
);

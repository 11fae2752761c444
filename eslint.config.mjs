import javascript from '@eslint/js';
import { defineConfig } from 'eslint/config';
import globals from 'globals';
import typescript from 'typescript-eslint';

// Each folder of extension/ may import only the folders listed for it.
const MAY_IMPORT = {
  model: [],
  analysis: ['model'],
  native: ['model'],
  recording: ['model', 'analysis', 'native'],
  job: ['model', 'analysis', 'native', 'recording'],
  debug: ['model', 'analysis', 'native', 'recording', 'job'],
  cli: ['model', 'analysis', 'native', 'recording', 'job', 'debug'],
  editor: ['model', 'analysis', 'native', 'recording', 'job', 'debug', 'protocol'],
};
const PURE = ['model', 'analysis'];
const LAYERS = [...Object.keys(MAY_IMPORT), 'protocol'];

const forbid = (regex, message) => ({ regex, message });
const restrict = (...patterns) => ({ 'no-restricted-imports': ['error', { patterns }] });
const layersOtherThan = (allowed) =>
  forbid(
    `^(\\.\\./)+(extension/)?(${LAYERS.filter((layer) => !allowed.includes(layer)).join('|')})/`,
    'Imports run one way: see docs/architecture.md.',
  );
const NO_VSCODE = forbid('^vscode$', 'Only extension/editor imports vscode.');
const NO_NODE = forbid('^node:', 'This code is pure: it does no I/O.');
const NO_TOOLKIT = forbid('^@vscode/webview-ui-toolkit', 'Take controls from webview/shared/toolkit.');
const WEBVIEW = [layersOtherThan(['model', 'protocol']), NO_VSCODE, NO_NODE];

export default defineConfig(
  { ignores: ['build/', 'dist/'] },
  javascript.configs.recommended,
  { languageOptions: { globals: globals.node } },
  {
    files: ['extension/**/*.ts', 'webview/**/*.{ts,tsx}', 'bench/**/*.ts'],
    extends: [typescript.configs.strictTypeChecked],
    languageOptions: { parserOptions: { projectService: true } },
    rules: {
      '@typescript-eslint/explicit-function-return-type': ['error', { allowExpressions: true }],
      '@typescript-eslint/restrict-template-expressions': ['error', { allowNumber: true }],
      '@typescript-eslint/no-confusing-void-expression': ['error', { ignoreArrowShorthand: true }],
    },
  },
  {
    files: ['test/**/*.ts'],
    extends: [typescript.configs.recommended],
    languageOptions: { globals: globals.mocha },
  },
  ...Object.entries(MAY_IMPORT).map(([layer, allowed]) => ({
    files: [`extension/${layer}/**/*.ts`],
    rules: restrict(
      layersOtherThan([layer, ...allowed]),
      ...(layer === 'editor' ? [] : [NO_VSCODE]),
      ...(PURE.includes(layer) ? [NO_NODE] : []),
    ),
  })),
  { files: ['extension/protocol/**'], rules: restrict(...WEBVIEW) },
  { files: ['webview/**/*.{ts,tsx}'], rules: restrict(...WEBVIEW, NO_TOOLKIT) },
  { files: ['webview/shared/toolkit.{ts,tsx}'], rules: restrict(...WEBVIEW) },
);

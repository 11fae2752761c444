import javascript from '@eslint/js';
import { defineConfig } from 'eslint/config';
import globals from 'globals';
import typescript from 'typescript-eslint';

// A call's meaning is looked up in extension/core/calls.ts, and never read from its name.
const isCall = (at = '') => `:matches([${at}name="call"], [${at}property.name="call"])`;
const CALL_NAME = 'Literal[value=/^(MPIX?_[A-Z][a-z]|cl[A-Z])\\w*$|^MPIX?_$/]';
const NO_GUESSING = [
  `CallExpression[callee.property.name=/^(test|exec)$/] > ${isCall()}.arguments`,
  `MemberExpression[property.name=/^(startsWith|endsWith|includes|match|search)$/]${isCall('object.')}`,
  `:matches(BinaryExpression, SwitchCase, ArrayExpression) > ${CALL_NAME}`,
  `CallExpression[callee.property.name=/^(startsWith|includes)$/] > ${CALL_NAME}`,
  'Literal[regex.pattern=/^\\^\\(?(P\\?)?(MPI(X\\??)?_(?!\\(?[A-Z]{2})|mpi(x\\?)?_|cl[A-Z(])/]',
].map((selector) => ({ selector, message: 'Look the call up with callOf, from extension/core/calls.ts.' }));

export default defineConfig(
  { ignores: ['build/', 'dist/', 'extension/generated/'] },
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
    files: ['extension/**/*.ts', 'webview/**/*.{ts,tsx}'],
    ignores: ['extension/core/calls.ts'],
    rules: { 'no-restricted-syntax': ['error', ...NO_GUESSING] },
  },
  {
    files: ['test/**/*.ts'],
    extends: [typescript.configs.recommended],
    languageOptions: { globals: globals.mocha },
  },
);

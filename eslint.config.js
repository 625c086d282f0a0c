import js from '@eslint/js'
import next from '@next/eslint-plugin-next'
import reactHooks from 'eslint-plugin-react-hooks'
import { defineConfig } from 'eslint/config'
import tseslint from 'typescript-eslint'
import { floorPlan } from './scripts/lint/floor-plan.js'

const TESTS = ['**/*.test.{ts,tsx}', '**/testing/**', 'e2e/**', 'programs/**']

const KEEPS_PROJECT = 'Use components/ui/link, which keeps the project.'

/** The rules that need types are in .oxlintrc.json, since its native compiler gets them far sooner. */
export default defineConfig(
  { ignores: ['.next*', '.cache', 'dist', 'server/*/generated', 'next-env.d.ts', '**/fixtures'] },
  js.configs.recommended,
  tseslint.configs.strict,
  {
    rules: {
      eqeqeq: ['error', 'smart'],
      '@typescript-eslint/no-unused-vars': ['error', { argsIgnorePattern: '^_', ignoreRestSiblings: true }],
    },
  },
  { files: TESTS, rules: { '@typescript-eslint/no-non-null-assertion': 'off' } },
  {
    files: ['{app,components,server,scripts,bench}/**/*.{ts,tsx}'],
    ignores: TESTS,
    rules: {
      '@typescript-eslint/explicit-function-return-type': ['error', { allowExpressions: true }],
    },
  },
  {
    files: ['{app,components}/**/*.{ts,tsx}'],
    extends: [reactHooks.configs.flat.recommended, next.configs.recommended],
    rules: {
      // Both concern optimisers that Pleat does not use: the React compiler and Next's image service.
      'react-hooks/incompatible-library': 'off',
      '@next/next/no-img-element': 'off',
      'no-restricted-syntax': [
        'error',
        { selector: 'JSXAttribute[name.name="dangerouslySetInnerHTML"]', message: 'Log text stays text.' },
      ],
    },
  },
  {
    files: ['{app,components,server}/**/*.{ts,tsx}'],
    ignores: TESTS,
    plugins: { pleat: { rules: { 'floor-plan': floorPlan } } },
    rules: { 'pleat/floor-plan': 'error' },
  },
  {
    files: ['server/**/store/**'],
    ignores: TESTS,
    rules: {
      'no-restricted-syntax': [
        'error',
        {
          selector:
            'TSAsExpression > CallExpression[callee.object.name="JSON"][callee.property.name="parse"]',
          message: 'Read stored JSON with `columnCodec`, which checks it.',
        },
      ],
    },
  },
  {
    files: ['components/**'],
    ignores: TESTS,
    rules: {
      '@typescript-eslint/no-restricted-imports': [
        'error',
        { name: 'next/link', message: KEEPS_PROJECT },
        { name: 'next/navigation', importNames: ['useRouter'], message: KEEPS_PROJECT },
      ],
    },
  },
)

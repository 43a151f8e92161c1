import js from '@eslint/js'
import { defineConfig } from 'eslint/config'
import { builtinModules } from 'node:module'
import ts from 'typescript-eslint'

// A folder imports only from the rows above its own.
const LAYERS = [
  ['base'],
  ['values'],
  ['kube'],
  ['adapters'],
  ['policy'],
  ['images'],
  ['engine'],
  ['io'],
  ['charts'],
  ['cluster'],
  ['repo'],
  ['check', 'inventory', 'bootstrap'],
  ['testing', 'mirror'],
  ['webhook', 'controller'],
  ['cli'],
]
const ENGINE = LAYERS.slice(0, 7).flat()

const IO = [...builtinModules.filter((name) => name !== 'crypto'), 'pino', 'fastify', '@kubernetes']

/** Each rule holds for `import`, for `import()` and for an imported type. */
function forbidding(...patterns) {
  return {
    'no-restricted-imports': ['error', { patterns }],
    'no-restricted-syntax': [
      'error',
      ...patterns.map(({ regex, message }) => ({
        selector: `:matches(ImportExpression, TSImportType)[source.value=/${regex.replaceAll('/', '\\x2f')}/]`,
        message,
      })),
    ],
  }
}

const importRules = LAYERS.flatMap((row, depth) =>
  row.map((folder) => {
    const below = LAYERS.slice(depth)
      .flat()
      .filter((other) => other !== folder)
    const oneWay = {
      regex: `(^|/)\\.\\./(src/)?(${[...below, 'test', 'bench', 'scripts'].join('|')})/`,
      message: 'Imports point one way.',
    }
    if (!ENGINE.includes(folder)) return { files: [`src/${folder}/**`], rules: forbidding(oneWay) }
    const pure = { regex: `^(node:(?!crypto$)|(${IO.join('|')})(/|$))`, message: 'The engine does no I/O.' }
    const rules = forbidding(oneWay, pure)
    rules['no-restricted-syntax'].push({
      selector: 'NewExpression[callee.name="Date"][arguments.length=0]',
      message: 'The engine has no clock.',
    })
    return { files: [`src/${folder}/**`], rules }
  }),
)

export default defineConfig(
  { ignores: ['dist', 'build', '.tap', '.tools'] },
  js.configs.recommended,
  ts.configs.recommended,
  {
    files: ['src/**', 'scripts/**/*.ts', 'bench/**/*.ts', 'test/support/**/*.ts'],
    extends: [ts.configs.strictTypeChecked],
    languageOptions: { parserOptions: { projectService: true } },
    rules: {
      '@typescript-eslint/explicit-function-return-type': ['error', { allowExpressions: true }],
      '@typescript-eslint/restrict-template-expressions': ['error', { allowNumber: true }],
    },
  },
  importRules,
  {
    files: ENGINE.map((folder) => `src/${folder}/**`),
    rules: {
      'no-restricted-globals': ['error', 'console', 'process', 'fetch', 'setTimeout', 'performance'],
      'no-restricted-properties': [
        'error',
        { object: 'Date', property: 'now' },
        { object: 'Math', property: 'random' },
      ],
    },
  },
)

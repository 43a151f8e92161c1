import js from '@eslint/js'
import { defineConfig } from 'eslint/config'
import ts from 'typescript-eslint'

// A folder imports only from the rows above its own.
const LAYERS = [
  ['values'],
  ['policy'],
  ['releases'],
  ['images'],
  ['review'],
  ['cluster', 'files', 'tools'],
  ['load'],
  ['webhook', 'controller'],
  ['cli'],
]
const ENGINE = LAYERS.slice(0, 5).flat()

const importRules = LAYERS.flatMap((row, depth) =>
  row.map((folder) => {
    const forbidden = LAYERS.slice(depth)
      .flat()
      .filter((other) => other !== folder)
    const patterns = [
      { regex: `^(\\.\\./)+(${[...forbidden, 'test', 'bench'].join('|')})/`, message: 'Imports point one way.' },
    ]
    if (ENGINE.includes(folder)) {
      patterns.push({ regex: '^(node:(?!crypto$)|pino|fastify|@kubernetes/)', message: 'The engine does no I/O.' })
    }
    return { files: [`src/${folder}/**`], rules: { 'no-restricted-imports': ['error', { patterns }] } }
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

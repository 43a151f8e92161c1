import js from '@eslint/js'
import { defineConfig } from 'eslint/config'
import { builtinModules } from 'node:module'
import ts from 'typescript-eslint'

// A folder imports only from the rows above its own. `npm run lint:cycles` refuses circles, within a folder too.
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
  ['live'],
  ['check', 'inventory', 'bootstrap'],
  ['testing', 'mirror', 'suggest'],
  ['webhook', 'controller'],
  ['doctor'],
  ['cli'],
]
const ENGINE = LAYERS.slice(0, 7).flat()

const CONTROLLERS = 'flux fluxcd k3s rke2 rancher argo argocd argoproj fleet k0s k0sproject'.split(' ')
const MAY_NAME_CONTROLLERS = [
  'adapters/*/**/*.ts',
  'adapters/list.ts',
  'repo/**',
  'bootstrap/**',
  'cli/commands/bootstrap.ts',
]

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

/** A word of its own, or one in an identifier: `argo`, `isArgo` and `ARGO_CD`, but neither `cargo` nor `argon`. */
function spellings(name) {
  const capital = name[0].toUpperCase() + name.slice(1)
  return `((?<![A-Za-z])${name}|${capital})(?![a-z])|(?<![A-Z])${name.toUpperCase()}(?![A-Z])`
}

const CONTROLLER_NAME = new RegExp(
  [
    ...CONTROLLERS.map(spellings),
    // "A Helm release", its record and its Secret are Helm's own.
    '[Hh]elm(Release|Chart)(?!Record|Secret)|HELM_(RELEASE|CHART)(?!_RECORD|_SECRET)|helm(release|chart)',
    'Application|(?<![A-Z])APPLICATION',
    'cattle\\.io',
  ].join('|'),
  'g',
)

/** Reads the text, so that identifiers, strings, templates and comments count alike. */
const noControllerNames = {
  create: (context) => ({
    Program() {
      for (const { 0: name, index } of context.sourceCode.text.matchAll(CONTROLLER_NAME)) {
        const loc = context.sourceCode.getLocFromIndex(index)
        context.report({ loc, message: `${name} is particular to one controller. Ask its adapter.` })
      }
    },
  }),
}

function rulesFor(folder, mayNameControllers) {
  const below = LAYERS.slice(LAYERS.findIndex((row) => row.includes(folder)))
    .flat()
    .filter((other) => other !== folder)
  const isPure = ENGINE.includes(folder)
  const rules = forbidding(
    ...[
      {
        regex: `(^|/)\\.\\./(src/)?(${[...below, 'test', 'bench', 'scripts'].join('|')})/`,
        message: 'Imports point one way.',
      },
      isPure && { regex: `^(node:(?!crypto$)|(${IO.join('|')})(/|$))`, message: 'The engine does no I/O.' },
      folder !== 'engine' && {
        regex: '\\.\\./(src/)?engine/(?!index\\.ts$)',
        message: 'The engine has one entrance: engine/index.ts.',
      },
      !mayNameControllers && {
        regex: `(/adapters${folder === 'adapters' ? '|^\\.' : ''})/[^./]+/`,
        message: 'Reach an adapter through the list of adapters.',
      },
    ].filter(Boolean),
  )
  rules['no-restricted-syntax'].push({
    selector: 'ForInStatement > .body MemberExpression[computed=true]',
    message: 'Node.js 24 can deoptimise a keyed read in for…in without end. Use Object.keys or Object.values.',
  })
  if (isPure) {
    rules['no-restricted-syntax'].push({
      selector: 'NewExpression[callee.name="Date"][arguments.length=0]',
      message: 'The engine has no clock.',
    })
  }
  return { ...rules, 'design/no-controller-names': mayNameControllers ? 'off' : 'error' }
}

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
  { plugins: { design: { rules: { 'no-controller-names': noControllerNames } } } },
  LAYERS.flat().map((folder) => ({ files: [`src/${folder}/**`], rules: rulesFor(folder, false) })),
  MAY_NAME_CONTROLLERS.map((glob) => ({ files: [`src/${glob}`], rules: rulesFor(glob.split('/')[0], true) })),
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

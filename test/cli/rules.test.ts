// Each rule that an output can name leads to its section of docs/findings.md.
import { readFileSync } from 'node:fs'
import t from 'tap'
import { readRuleSections } from '../../src/cli/rule-docs.ts'
import { accountOf } from '../../src/controller/report.ts'
import { RULES } from '../../src/engine/index.ts'
import { packagePath } from '../../src/io/package-root.ts'
import { flux } from '../engine/world.ts'
import { helmRelease, policy, tree } from './tree.ts'

const FILES = {
  'p.yaml': policy('allowOnly: [a]\nlock: [a]'),
  'web.yaml': helmRelease('web', 'values: {a: 1, b: 1, c: 1}'),
}

function hasAnchor(url: URL): boolean {
  const headings = readFileSync(url, 'utf8').match(/(?<=^## ).*/gm) ?? []
  return headings.some((heading) => `#${heading.toLowerCase()}` === url.hash)
}

t.test('the rules of findings, of SARIF and of reports each have a section, and no other has', async (t) => {
  const sections = readRuleSections()
  const { stdout } = await tree(t, FILES).run('check -p p.yaml -o sarif web.yaml')
  const { rules } = JSON.parse(stdout).runs[0].tool.driver
  for (const { id, shortDescription, help, helpUri } of rules) {
    t.equal(shortDescription.text, RULES[id] ?? sections.get(id)?.meaning, id)
    t.ok(help.text.length > 0 && hasAnchor(new URL(helpUri)), helpUri)
  }
  const { report } = accountOf(flux(), [], { reason: 'Suspended', message: '' }, [
    { reason: 'ChartNotFetched', message: '' },
  ])
  t.same([...sections.keys()], [...Object.keys(RULES), 'file', ...report.results.map(({ rule }) => rule).sort()])
  t.equal(rules.length, sections.size)
})

t.test('the command that the text output names prints those sections', async (t) => {
  const { run } = tree(t, FILES)
  const [, command] = /^For help, run: valuesguard (.*)$/m.exec((await run('check -p p.yaml web.yaml')).stdout)
  const { status, stdout } = await run(command)
  t.same([status, stdout.match(/^\w+(?=:)/gm)], [0, ['allowOnly', 'lock']])
  t.match(stdout, 'locked (docs/policies.md#lock)')
  t.match((await run('rules')).stdout, /^orphan +A HelmChartConfig has no HelmChart\.$/m)
  t.match(await run('rules lokc'), { status: 2, stderr: 'unknown rule "lokc"; did you mean "lock"?' })
})

t.test('a finding in JSON has a link, to a page that the package and the image hold', async (t) => {
  const { releases } = await tree(t, FILES).json('check -p p.yaml web.yaml')
  t.same(
    new Set(releases[0].findings.map(({ help }) => help)),
    new Set(['docs/findings.md#lock', 'docs/findings.md#allowonly']),
  )
  const read = (path) => readFileSync(packagePath(path), 'utf8')
  t.ok(JSON.parse(read('package.json')).files.includes('docs'))
  t.match(read('Dockerfile'), /^COPY docs docs$/m)
  t.match(read('.dockerignore'), /^!docs$/m)
})

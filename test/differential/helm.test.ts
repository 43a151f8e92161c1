import t from 'tap'
import { rewriteText } from '../../src/values/edit-text.ts'
import { readValues } from '../../src/values/read.ts'
import { applySet } from '../../src/values/set.ts'
import { ValuesError } from '../../src/values/value.ts'
import { changed, someSetArgument, someSetPath, someSetValue, someValues } from '../generate/values.ts'
import { anyYaml, someYaml } from '../generate/yaml.ts'
import { needs } from '../support/tools.ts'
import { ASSIGNMENTS, READINGS, REFUSED_BY_HELM, titled } from '../values/dialect.ts'
import { CASES, Comparison, effectiveValues, OPTIONS, seeded } from './compare.ts'
import { helms } from './helm.ts'

t.setTimeout(OPTIONS.timeout)

const FLAGS = { typed: '--set', string: '--set-string', literal: '--set-literal' }
const BATCH = 1500
const options = { ...needs('helm'), ...OPTIONS }

function withEachHelm(title, check) {
  t.test(title, options, async (t) => {
    for (const helm of helms(t.testdir())) await t.test(helm.name, OPTIONS, (t) => check(t, helm, seeded()))
  })
}

function ourReading(text, reader) {
  const { values, problem } = readValues(text, { reader })
  return problem ? undefined : values
}

withEachHelm('the answers in our tables are those of Helm', async (t, helm) => {
  for (const [text, values] of READINGS) t.strictSame(await helm.values([text]), values, titled(text))
  const answers = await helm.read(REFUSED_BY_HELM.map(([text]) => text))
  for (const [i, [text]] of REFUSED_BY_HELM.entries()) t.equal(answers[i], undefined, titled(text))
  for (const [mode, argument, result, before = {}] of ASSIGNMENTS) {
    t.strictSame(await helm.values([JSON.stringify(before)], [FLAGS[mode], argument]), result, titled(argument))
  }
})

withEachHelm('a values file is read as Helm reads it', async (t, helm, random) => {
  const comparison = new Comparison()
  for (const text of random.some(CASES, CASES, () => anyYaml(random))) {
    comparison.add(text, ourReading(text, helm.reader), await helm.values([text]))
  }
  comparison.conclude(t)
})

withEachHelm('texts in bulk are read as fromYaml reads them', async (t, helm, random) => {
  const comparison = new Comparison()
  for (let done = 0; done < CASES * 100; done += BATCH) {
    const texts = random.some(BATCH, BATCH, () => anyYaml(random))
    for (const [i, theirs] of (await helm.read(texts)).entries()) {
      comparison.add(texts[i], ourReading(texts[i], 'helm3'), theirs)
    }
  }
  comparison.conclude(t)
})

withEachHelm('an edited text gives Helm the wanted values', async (t, helm, random) => {
  const comparison = new Comparison()
  for (let done = 0; done < CASES * 50; done += BATCH) {
    const texts = random.some(BATCH, BATCH, () => `${someYaml(random)}\n`).filter((text) => ourReading(text))
    const wanted = texts.map((text) => changed(random, ourReading(text)))
    const edited = texts.map((text, i) => rewriteText(text, wanted[i]).text)
    for (const [i, theirs] of (await helm.read(edited)).entries()) comparison.add(edited[i], wanted[i], theirs)
  }
  comparison.conclude(t)
})

withEachHelm('a --set argument does what it does in Helm', async (t, helm, random) => {
  const comparison = new Comparison()
  for (let i = 0; i < CASES; i++) {
    const [mode, argument] = [random.pick(['typed', 'typed', 'string', 'literal']), someSetArgument(random)]
    let ours = someValues(random, 2, true)
    const file = JSON.stringify(ours)
    try {
      applySet(ours, argument, mode)
    } catch (error) {
      if (!(error instanceof ValuesError)) throw error
      ours = undefined
    }
    comparison.add({ file, mode, argument }, ours, await helm.values([file], [FLAGS[mode], argument]))
  }
  comparison.conclude(t)
})

withEachHelm('a HelmChart and its HelmChartConfig give the values that their job would', async (t, helm, random) => {
  const comparison = new Comparison()
  const someSpec = () => ({
    valuesContent: random.oneIn(2) ? `${someYaml(random)}\n` : rewriteText('', someValues(random, 2)).text,
    values: someValues(random, 2, true),
  })
  for (let i = 0; i < CASES; i++) {
    const set = Object.fromEntries(
      random.some(0, 2, () => [someSetPath(random), random.oneIn(5) ? 7 : someSetValue(random)]),
    )
    const specs = { HelmChart: { ...someSpec(), chart: 'print', set }, HelmChartConfig: someSpec() }
    const metadata = { name: 'x', namespace: 'default' }
    const objects = Object.entries(specs).map(([kind, spec]) => ({
      apiVersion: 'helm.cattle.io/v1',
      kind,
      metadata,
      spec,
    }))
    const files = Object.values(specs).flatMap(({ valuesContent, values }) => [valuesContent, JSON.stringify(values)])
    comparison.add(specs, effectiveValues(objects), await helm.values(files, jobFlags(set)))
  }
  comparison.conclude(t)
})

/** The arguments that k3s' controller makes of `spec.set`. */
function jobFlags(set) {
  return Object.keys(set)
    .sort()
    .flatMap((key) => {
      if (typeof set[key] === 'number' || /^(true|false|null)$/i.test(set[key])) return ['--set', `${key}=${set[key]}`]
      return ['--set-string', `${key}=${set[key].replace(/\\*,/g, (run) => (run.length % 2 ? `\\${run}` : run))}`]
    })
}

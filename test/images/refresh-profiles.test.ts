import { join } from 'node:path'
import t from 'tap'
import { rangesOf } from '../../scripts/profiles/ranges.ts'
import { refresh } from '../../scripts/profiles/refresh.ts'
import { needs } from '../support/tools.ts'

const SOURCE = {
  name: 'web',
  chart: 'web',
  repository: '',
  learnOnly: false,
  seed: {},
  wildcards: [],
  unless: [],
  images: [],
}
const FIRST = {
  chart: 'web',
  learnedFrom: '1.0.0',
  images: [{ path: 'repository', role: 'repository', default: 'acme/web' }],
}

function tryOn(t, values, images, version = '2.0.0') {
  const containers = images.map((image, i) => `    - name: c${i}\n      image: ${image}:1\n`).join('')
  const folder = t.testdir({
    web: {
      'Chart.yaml': `apiVersion: v2\nname: web\nversion: ${version}\n`,
      'values.yaml': JSON.stringify(values),
      templates: {
        'pod.yaml': `apiVersion: v1\nkind: Pod\nmetadata:\n  name: web\nspec:\n  containers:\n${containers}`,
      },
    },
  })
  return refresh(join(folder, 'web'), SOURCE, [FIRST])
}

t.test('a version that the first profile fits is added to it', needs('helm'), async (t) => {
  const { profiles } = await tryOn(t, { repository: 'acme/web' }, ['{{ .Values.repository }}'])
  t.strictSame(profiles, [{ ...FIRST, verifiedOn: ['2.0.0'] }])
})

const CHANGES = {
  'is corrupt': [
    { repository: 'acme/web', registry: 'docker.io' },
    ['{{ .Values.registry }}/{{ .Values.repository }}'],
  ],
  'stays outside': [
    { repository: 'acme/web', helperImage: 'acme/job' },
    ['{{ .Values.repository }}', '{{ .Values.helperImage }}'],
  ],
  'repository is acme/site, not acme/web': [{ repository: 'acme/site' }, ['{{ .Values.repository }}']],
  "is none of the chart's images": [{}, ['{{ .Values.repository | default "acme/site" }}']],
}
for (const [reason, [values, images]] of Object.entries(CHANGES)) {
  t.test(`the first profile does not get a version where the log says: ${reason}`, needs('helm'), async (t) => {
    const { profiles, outcome } = await tryOn(t, values, images)
    t.match(outcome, reason)
    t.same(
      profiles.map(({ learnedFrom, verifiedOn }) => [learnedFrom, verifiedOn]),
      [
        ['1.0.0', undefined],
        ['2.0.0', ['2.0.0']],
      ],
    )
  })
}

t.test('a profile that fails on its own version is kept, and not called verified', needs('helm'), async (t) => {
  const result = await tryOn(t, { repository: 'acme/web' }, ['{{ .Values.repository }}', 'acme/fixed'], '1.0.0')
  t.match(result, { verified: false, profiles: { length: 1 }, outcome: /acme\/fixed:1 stays outside/ })
})

t.test('a chart that does not render is an error, and no evidence', needs('helm'), async (t) => {
  await t.rejects(tryOn(t, {}, ['{{ fail "no licence" }}']), /no licence/)
})

t.test('ranges leave no version out, and the untried ones stay with the first profile', async (t) => {
  const ranges = (...lists) => rangesOf(lists.map((verifiedOn) => ({ verifiedOn })))
  t.same(ranges(['3.0.0'], ['1.2.0', '1.4.7']), ['>=1.5.0', '<1.5.0'])
  t.same(ranges(['1.6.0', '1.10.1'], ['1.10.4'], ['1.7.0']), [
    '<1.7.0 || >=1.8.0 <1.10.4',
    '>=1.10.4',
    '>=1.7.0 <1.8.0',
  ])
  t.same(ranges(['1.47.003'], ['1.47.001']), ['>=1.47.2', '<1.47.2'])
  t.same(ranges(['v3.29.1-build1', 'v3.32.1-build2']), ['>=3.29.0-0 <4.0.0-0'])
  t.same(rangesOf([{ versions: '6.x', verifiedOn: ['6.8.0'] }]), ['6.x'])
})

import t from 'tap'
import { choiceFor } from '../../src/images/choice.ts'
import { PolicySet } from '../../src/policy/policy-set.ts'
import { bundledProfiles } from '../../src/repo/policies.ts'
import { FLAT, move } from './support.ts'

const policies = new PolicySet([], bundledProfiles)
const LEARNS = { hasOwn: () => false, related: [], fetched: () => undefined }
const chosen = (chart, version, learns = false) =>
  choiceFor(policies, [chart], version, learns ? LEARNS : undefined).profile?.source.name
const written = (chart, chartVersion, options = {}) =>
  move({}, { profiles: policies.profilesFor(chart, true), chartVersion, ...options }).values

t.test('each version gets the profile that was verified on it', async (t) => {
  for (const { name, chart, verifiedOn = [], learnOnly } of bundledProfiles()) {
    for (const learns of learnOnly ? [true] : [true, false]) {
      t.same(
        verifiedOn.filter((version) => chosen(chart, version, learns) !== name),
        [],
        name,
      )
    }
  }
})

t.test("a release whose version is unknown gets the chart's first profile", async (t) => {
  const charts = new Set(bundledProfiles().flatMap(({ chart, learnOnly }) => (learnOnly ? [] : [chart])))
  for (const chart of charts) t.same([chosen(chart, undefined), chosen(chart, 'main', true)], [chart, chart])
})

t.test('a range, or a version to come, gets the profile of the newest version that it may install', async (t) => {
  t.same(
    ['*', '1.x', '~1.9.0', '<1.11.2', '2.0.0'].map((range) => chosen('longhorn', range)),
    ['longhorn-1.12.1', 'longhorn-1.12.1', 'longhorn', 'longhorn-1.11.2', 'longhorn-1.12.1'],
  )
  t.same(
    ['*', '3.0.0'].map((range) => chosen('rke2-cilium', range)),
    ['rke2-cilium', 'rke2-cilium'],
  )
})

t.test(
  "k3s' build of traefik is told from Traefik's own, even where their versions differ only after the +",
  async (t) => {
    t.same(
      ['37.1.1+up37.1.0', '37.1.1', '39.0.5', '39.x', '*'].map((version) => chosen('traefik', version, true)),
      ['k3s-traefik', 'traefik', 'traefik', 'traefik', 'traefik'],
    )
    t.equal(chosen('traefik', '37.1.1+up37.1.0'), 'traefik')
  },
)

t.test('Longhorn gets no host in its repositories once the chart puts a registry in front of them', async (t) => {
  t.equal(
    written('longhorn', '1.10.1').image.longhorn.manager.repository,
    'm.example/docker.io/longhornio/longhorn-manager',
  )
  for (const version of ['1.10.2', '1.11.2', '1.12.1']) {
    const text = JSON.stringify(written('longhorn', version))
    t.match(text, /egistry(?:Url)?":"m\.example\/docker\.io"/, version)
    t.notMatch(text, /"repository":"m\.example/, version)
  }
})

t.test("RKE2's other charts move only under learn, Calico with the images that its operator names", async (t) => {
  for (const chart of ['rke2-canal', 'rke2-calico', 'rke2-multus', 'rke2-snapshot-controller']) {
    t.same([chosen(chart, undefined), chosen(chart, undefined, true)], [undefined, chart])
  }
  t.same(written('rke2-canal', 'v3.32.1-build2026081900'), { global: { systemDefaultRegistry: 'm.example/docker.io' } })
  t.same(written('rke2-calico', 'v3.32.100'), {
    installation: { registry: 'm.example/docker.io' },
    tigeraOperator: { registry: 'm.example/docker.io' },
  })
  const { registry, imagePath } = written('rke2-calico', 'v3.32.100', { spec: FLAT }).installation
  t.equal(`${registry}/${imagePath}`, 'm.example/all')
})

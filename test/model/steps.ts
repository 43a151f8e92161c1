// What teams and administrators do to one release, as plain data. Any step can follow any other.
import { Random } from '../generate/random.ts'

export const KINDS = ['HelmRelease', 'HelmChart', 'Application']
export const CHART = 'shop'

const MODES = ['client-side', 'server-side', 'replace']

/** None equals a value that a policy writes: a request cannot always show whose such a value is. */
const TEAM_VALUES = {
  replicas: (n) => 10 + n,
  note: (n) => `note-${n}`,
  debug: () => true,
  tls: (n) => ({ issuer: `issuer-${n}` }),
  env: (n) => [{ name: 'TZ', value: `zone-${n}` }],
  image: (n) => ({ repository: 'ghcr.io/acme/shop', tag: `v${n}` }),
  helperImage: (n) => `quay.io/acme/helper:v${n}`,
}

const someOf = (random, choices) => Object.fromEntries(Object.entries(choices).filter(() => random.oneIn(2)))

function teamValues(random, keys = Object.keys(TEAM_VALUES)) {
  return someOf(random, Object.fromEntries(keys.map((key) => [key, TEAM_VALUES[key](random.below(3))])))
}

const match = (random) => [{ charts: [random.oneIn(5) ? 'mistyped' : CHART] }]

/** The administrators' objects, by name. */
export const RULES = {
  base: {
    kind: 'ValuesPolicy',
    typo: { lock: ['a[b'] },
    spec: (random) => ({
      match: match(random),
      action: random.pick(['Deny', 'Deny', 'Deny', 'Warn', 'Audit']),
      onConflict: 'Override',
      defaults: { replicas: random.pick([2, 3]), ...someOf(random, { probe: { port: 80 }, tier: 'silver' }) },
      enforce: { tls: { port: random.pick([443, 8443]) }, ...someOf(random, { debug: false }) },
      ...someOf(random, {
        ensure: [{ path: 'env', key: 'name', items: [{ name: 'PROXY', value: random.pick(['a', 'b']) }] }],
      }),
    }),
  },
  mirrored: {
    kind: 'ValuesPolicy',
    typo: { lock: ['a[b'] },
    spec: (random) => ({
      match: match(random),
      validate: [{ path: 'image.repository', schema: { type: 'string', pattern: '^m[12]\\.example\\.com/' } }],
    }),
  },
  site: {
    kind: 'RegistryMirror',
    typo: { mirrors: [{ from: '*', to: 'm1.example.com/{regsitry}' }] },
    spec: (random) => ({
      match: match(random),
      mirrors: [{ from: '*', to: `${random.pick(['m1', 'm2'])}.example.com/{registry}` }],
    }),
  },
  extra: {
    kind: 'ValuesOverlay',
    spec: (random) => ({ values: { extra: random.below(3), ...someOf(random, { note: 'overlaid' }) } }),
  },
}

export function sequenceOf(seed, length) {
  const random = new Random(seed)
  const kind = KINDS[seed % KINDS.length]
  const habit = random.pick(MODES)
  const mode = () => (random.oneIn(4) ? random.pick(MODES) : habit)
  const member = () => (kind === 'HelmChart' ? random.pick(['HelmChart', 'HelmChartConfig']) : kind)
  const rule = () => random.pick(['base', 'base', 'base', 'site', 'site', 'site', 'mirrored', 'extra'])
  // With `lag`, the next step comes before the controller has re-admitted the release.
  const lag = () => (random.oneIn(5) ? { lag: true } : {})
  const set = (name) => ({ do: 'set', name, spec: RULES[name].spec(random), ...lag() })
  const apply = (to) => ({ do: 'apply', to, mode: mode(), values: teamValues(random) })
  const create = (to) => ({ ...apply(to), ...(random.oneIn(2) && { mode: 'create' }) })
  const fill = () => ({ do: 'fill', values: teamValues(random, ['replicas', 'env', 'image']) })
  const editable = ['replicas', 'note', 'env', 'image', 'helperImage']

  const moves = [
    [4, () => [apply(member())]],
    [1, () => [{ do: 'reapply', to: member(), mode: mode() }]],
    [3, () => [{ do: 'edit', to: member(), key: random.pick(editable), n: random.below(3) }]],
    [1, () => [{ do: 'render' }]],
    [2, () => [{ do: 'applyRendered', to: member(), mode: mode() }]],
    [6, () => [set(rule())]],
    [1, () => [{ do: 'set', name: rule(), ...lag() }]],
    [2, () => [{ do: 'revert', name: rule(), ...lag() }]],
    [
      1,
      (name = random.pick(['base', 'site'])) => [
        { do: 'break', name },
        { do: 'revert', name },
      ],
    ],
    [1, (to = member()) => [{ do: 'delete', to }, create(to)]],
  ]
  if (kind === 'HelmRelease') {
    moves.push(
      [2, () => [{ do: 'suspend' }, { do: 'resume' }]],
      [1, () => [{ do: 'deleteSource', to: 'OCIRepository' }, { do: 'publish' }]],
      [1, () => [{ do: 'deleteSource', to: 'ConfigMap' }, fill()]],
      [1, () => [fill()]],
    )
  }
  const weighted = moves.flatMap(([weight, move]) => Array(weight).fill(move))

  const steps = [set('base'), set('site'), create(kind)]
  if (kind === 'HelmChart') steps.push(create('HelmChartConfig'))
  steps.push({ do: 'render' })
  // The second step of a move ends what the first began, a few steps later.
  const endings = []
  while (steps.length + endings.length < length) {
    const [step, ending] = endings.length > 0 && random.oneIn(3) ? [endings.shift()] : random.pick(weighted)()
    steps.push(step)
    if (ending) endings.push(ending)
  }
  return { kind, steps: [...steps, ...endings] }
}

export function describeStep({ do: action, ...details }) {
  const words = Object.values(details).map((one) => (typeof one === 'object' ? JSON.stringify(one) : one))
  return [action, ...words].join(' ').replace(/ true$/, ' (the controller lags)')
}

/** A change by hand to one key. It keeps the rest of what it finds there, such as a mirror's host. */
export function edited(key, value, n) {
  const fresh = TEAM_VALUES[key](n)
  if (key === 'image') return { ...value, tag: fresh.tag }
  if (key === 'helperImage') return value.replace(/v\d$/, `v${n}`)
  if (key === 'env') return value.map((item) => (item.name === 'TZ' ? fresh[0] : item))
  return fresh
}

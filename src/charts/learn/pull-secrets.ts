import { pathKey } from '../../images/named-image.ts'
import type { PullSecretSpec } from '../../images/profile.ts'
import { formatPath } from '../../values/pattern.ts'
import type { Leaf, Path } from '../../values/tree.ts'
import type { Value } from '../../values/value.ts'
import { isBlank, isUnlisted, lastKey, settableLeaves } from './candidates.ts'
import { ChartText } from './chart-text.ts'
import { renderMost, withSettings, type Markers, type Render } from './probe.ts'
import type { Scenario } from './trace.ts'

const SECRET_KEY = /pullSecrets?(?:Names?)?$|^registrySecret$/i
/** The place of a word that is the name of a pull secret, with the object's place before it. */
const SECRET_PLACE = /^([^|]*)\|.*imagePullSecrets\|[^|]*\|name\|#\d+$/

/** Charts honour these without listing them. */
const UNLISTED: readonly Path[] = [
  ['imagePullSecrets'],
  ['global', 'imagePullSecrets'],
  ['image', 'imagePullSecrets'],
  ['image', 'pullSecrets'],
]

const SHAPES: Record<PullSecretSpec['shape'], (name: string) => Value> = {
  objects: (name) => [{ name }],
  strings: (name) => [name],
  string: (name) => name,
}

/**
 * The fewest keys that give every object a pull secret, chart-wide ones first. The wrong shape usually renders without
 * an error, so a shape counts only when the secret's name comes out right.
 */
export async function learnPullSecrets(
  scenarios: readonly Scenario[],
  text: ChartText,
  render: Render,
  markers: Markers,
): Promise<PullSecretSpec[]> {
  const reach = new Map<string, { spec: PullSecretSpec; objects: Set<string>; isGlobal: boolean }>()
  for (const { values, rendering } of scenarios) {
    const keys = [
      ...settableLeaves(rendering.values).filter((leaf) => SECRET_KEY.test(lastKey(leaf.path)) && isBlank(leaf)),
      ...UNLISTED.filter((path) => isUnlisted(rendering.values, path) && text.mayRead(path)).map((path) => ({ path, value: null })),
    ]
    for (const isGlobal of [true, false]) {
      let untold = keys.filter(({ path }) => (path[0] === 'global') === isGlobal)
      for (const shape of ['objects', 'strings', 'string'] as const) {
        const fits = ({ path, value }: Leaf): boolean =>
          (reach.get(pathKey(path))?.spec.shape ?? shape) === shape && (shape !== 'string' || !Array.isArray(value))
        const probe = await renderMost(untold.filter(fits), (chosen) =>
          render(
            withSettings(
              values,
              chosen.map(({ path }) => [path, SHAPES[shape](markers.hostOf(path))]),
            ),
          ),
        )
        const manifests = probe.rendering?.manifests ?? ''
        for (const [place, word] of probe.rendering?.words ?? []) {
          const { text: rest, marks } = markers.read(word.text)
          const [object, path] = [SECRET_PLACE.exec(place)?.[1], marks[0]?.path]
          if (object === undefined || rest !== '' || !path || word.test) continue
          const known = reach.get(pathKey(path)) ?? {
            spec: { path: formatPath(path), shape },
            objects: new Set(),
            isGlobal,
          }
          reach.set(pathKey(path), { ...known, objects: known.objects.add(object) })
        }
        // A key that left no trace at all is not in use in this scenario, whatever its shape.
        untold = untold.filter(
          (leaf) =>
            !probe.accepted.includes(leaf) ||
            (manifests.includes(markers.of(leaf.path)) && !reach.has(pathKey(leaf.path))),
        )
      }
    }
  }
  // Pods inherit their service account's secrets only while they have none of their own.
  const onPods = [...reach.values()].filter(({ objects }) =>
    [...objects].some((object) => !object.includes(' ServiceAccount#')),
  )
  const covered = new Set<string>()
  return (onPods.length > 0 ? onPods : [...reach.values()])
    .sort(
      (a, b) =>
        Number(b.isGlobal) - Number(a.isGlobal) ||
        b.objects.size - a.objects.size ||
        a.spec.path.length - b.spec.path.length,
    )
    .filter(({ objects }) => {
      const before = covered.size
      for (const object of objects) covered.add(object)
      return covered.size > before
    })
    .map(({ spec }) => spec)
}

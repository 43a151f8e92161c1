// Doubt withdraws nothing: which earlier edits stay although today's rules do not ask for them.
import type { Release } from '../../adapters/model.ts'
import { groupBy } from '../../base/group-by.ts'
import { once } from '../../base/once.ts'
import type { KubeObject } from '../../kube/object.ts'
import type { Scope } from '../../policy/selector.ts'
import type { Path } from '../../values/tree.ts'
import { governanceOf } from '../governance.ts'
import type { Context } from '../model.ts'
import { isUnnamed } from '../profiles.ts'
import type { RecordedEdit } from '../record.ts'
import { touches } from '../stack.ts'
import type { Opened } from '../undo/open.ts'
import type { Draft } from './draft.ts'
import { heldEdits, retain, stepsInSlot } from './history.ts'

const BY_POLICY = 'ValuesPolicy/'

export function retention(
  opened: Opened,
  stored: KubeObject | undefined,
  releases: readonly Release[],
  context: Context,
): (draft: Draft) => void {
  if (!opened.record) return () => undefined
  const undecided = new Set(releases.filter(isUnnamed).flatMap((release) => undecidedPolicies(release, context)))
  const keeps = context.policies.broken.length > 0 ? () => true : lackingInput(opened.record.edits, releases, context)
  const overridden = once(() => overriddenDefaults(opened, stored, releases))
  const stays = (edit: RecordedEdit): boolean => edit.rule !== 'defaults' || !overridden().has(edit)
  return (draft) => {
    // What such a policy wrote had won over the others, and must not give way to them meanwhile.
    retain(
      draft,
      opened,
      stored,
      (edit) => undecided.has(edit.by) && stays(edit),
      ({ by, rule }) => by.startsWith(BY_POLICY) && rule !== 'withheld',
    )
    retain(draft, opened, stored, (edit) => keeps(edit) && stays(edit))
  }
}

/** Whatever is in doubt, a default gives way to a value that the team has since set in a lower layer. */
function overriddenDefaults(
  opened: Opened,
  stored: KubeObject | undefined,
  releases: readonly Release[],
): Set<RecordedEdit> {
  const hidesValue = (field: Path, release: Release): boolean => {
    const steps = stepsInSlot(field, release)
    const layers = release.layers()
    const below = layers.slice(
      0,
      layers.findIndex(({ slot }) => slot),
    )
    return steps !== undefined && below.some((layer) => !layer.edit && touches(layer, steps))
  }
  return new Set(
    heldEdits(opened, stored)
      .filter(({ edit, path }) => edit.rule === 'defaults' && releases.some((release) => hidesValue(path, release)))
      .map(({ edit }) => edit),
  )
}

/** The policies of which only the chart's name or version can tell whether they apply. */
function undecidedPolicies(release: Release, context: Context): string[] {
  const bound = new Set(governanceOf(release, context).bindings.map(({ policy }) => policy.name))
  const asksVersion = ({ match }: Scope): boolean => match.some(({ chartVersion }) => chartVersion)
  const asksName = ({ match, exclude }: Scope): boolean =>
    [...match, ...exclude].some(({ lists }) => lists.some(({ name }) => name === 'charts'))
  const inForce = context.policies.policies.filter(({ action }) => action !== 'Audit')
  return [...groupBy(inForce, ({ name }) => name)]
    .filter(
      ([name, specs]) =>
        // There are several while it is rolled out, and a wave may select by the chart.
        specs.length > 1 || specs.some(({ scope }) => asksVersion(scope) || (asksName(scope) && !bound.has(name))),
    )
    .map(([name]) => BY_POLICY + name)
}

/** Edits that follow from a variable with no value, or from a layer that cannot be read. */
function lackingInput(
  edits: readonly RecordedEdit[],
  releases: readonly Release[],
  context: Context,
): (edit: RecordedEdit) => boolean {
  const inForce = new Set<string>()
  const unsure = new Set<string>()
  const unread = new Set<string>()
  const derived = edits.some(({ from }) => from !== undefined)
  for (const release of releases) {
    const { bindings, mirrors } = governanceOf(release, context)
    for (const { name, action } of mirrors) if (action !== 'Audit') inForce.add(`RegistryMirror/${name}`)
    for (const { policy, unresolved } of bindings.filter((one) => one.policy.action !== 'Audit')) {
      inForce.add(`ValuesPolicy/${policy.name}`)
      if (unresolved.length > 0) unsure.add(`ValuesPolicy/${policy.name}`)
    }
    for (const layer of derived ? release.layers() : []) if (layer.unread) unread.add(layer.source)
  }
  return ({ by, from }) => unsure.has(by) || (from !== undefined && unread.has(from) && inForce.has(by))
}

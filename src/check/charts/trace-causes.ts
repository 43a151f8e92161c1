// Finds the value behind each breach of a `rendered` rule: it renders again without half the values, then a quarter.
import { SECRET, type BreachKey, type Cause, type Explanation, type SkipReason } from '../../engine/index.ts'
import { formatPath } from '../../values/pattern.ts'
import { TreeEditor } from '../../values/tree-editor.ts'
import { leavesOf, type Leaf } from '../../values/tree.ts'
import type { Value, ValueMap } from '../../values/value.ts'

/** For one release, whatever the number of its values and breaches. */
export const MAX_RENDERS = 40

export interface Trial {
  breaches: readonly BreachKey[]
  /** Each object's `Kind/name`. */
  objects: ReadonlySet<string>
}

export interface Tracing {
  /** What `values` render. */
  breaches: readonly BreachKey[]
  values: ValueMap
  origins: readonly Explanation[]
  hasPostRenderer: boolean
  /** Why `values` are not all that the controller would pass. */
  gap: SkipReason | undefined
  /** Nothing where the chart refuses the values. `plain` leaves the post-renderers out. */
  render(values: ValueMap, plain: boolean): Promise<Trial | undefined>
}

interface Suspect extends Leaf {
  origin: Explanation
  /** Our default, which the chart would get in its place. */
  instead: Value | undefined
}

export function traceCauses(tracing: Tracing): Promise<Map<string, Cause>> {
  return new Tracer(tracing).run()
}

class Tracer {
  readonly #tracing: Tracing
  readonly #suspects: Suspect[]
  readonly #causes = new Map<string, Cause>()
  /** Causes that take the whole object away, as `enabled` does. One that only mends it is better. */
  readonly #switches = new Map<string, Cause>()
  /** The chart does not render without these. */
  readonly #required = new Set<Suspect>()
  readonly #trials = new Map<string, Trial | undefined>()

  constructor(tracing: Tracing) {
    this.#tracing = tracing
    const origins = new Map(tracing.origins.map((origin) => [origin.path, origin]))
    this.#suspects = leavesOf(tracing.values).flatMap((leaf) => {
      const origin = origins.get(formatPath(leaf.path))
      if (!origin) return []
      return { ...leaf, origin, instead: origin.shadows.find(({ rule }) => rule === 'defaults')?.value }
    })
  }

  async run(): Promise<Map<string, Cause>> {
    const { breaches, hasPostRenderer, gap } = this.#tracing
    const plain = hasPostRenderer ? await this.#tracing.render(this.#tracing.values, true) : undefined
    if (plain) this.#blame(this.#goneIn(plain, breaches), { by: 'postRenderer' })

    const teams = this.#suspects.filter(({ origin }) => origin.rule === undefined)
    const ours = this.#suspects.filter(({ origin }) => origin.rule !== undefined)
    await this.#search(teams, [], breaches)
    await this.#searchRenamed(teams, breaches, MAX_RENDERS - 2 - Math.min(2 * ours.length, MAX_RENDERS / 4))
    for (const [id, cause] of this.#switches) if (!this.#causes.has(id)) this.#causes.set(id, cause)
    await this.#search(ours, this.#dispensable(teams), breaches)

    const open = this.#open(breaches).filter(({ id }) => !this.#switches.has(id))
    const bare = open.length > 0 ? await this.#without(this.#dispensable(this.#suspects)) : undefined
    const gone = new Set(bare ? this.#goneIn(bare, open) : open)
    // A value that we lack could be the one that turns a default off. One that is masked is there, and was a suspect.
    const doubt: Cause | undefined = gap && gap !== 'secret' ? { by: 'unseen', reason: gap } : undefined
    for (const breach of open) this.#causes.set(breach.id, doubt ?? { by: gone.has(breach) ? 'untraced' : 'chart' })
    return new Map([...this.#switches, ...this.#causes])
  }

  /** Looks for causes among `group`, with `absent` left out throughout. */
  async #search(group: readonly Suspect[], absent: readonly Suspect[], breaches: readonly BreachKey[]): Promise<void> {
    const [first] = group
    // The last render is kept for the chart's defaults.
    if (!first || this.#open(breaches).length === 0 || this.#trials.size >= MAX_RENDERS - 2) return
    const trial = await this.#without([...absent, ...group])
    const gone = trial ? this.#goneIn(trial, this.#open(breaches)) : breaches
    if (group.length === 1) {
      if (trial) this.#convict(first, gone, trial)
      else this.#required.add(first)
      return
    }
    const [left, right] = [group.slice(0, group.length >> 1), group.slice(group.length >> 1)]
    await this.#search(left, absent, gone)
    await this.#search(right, absent, gone)
    // Where each half causes it alone, neither is missed until the other is gone.
    const shared = trial ? gone.filter(({ id }) => !this.#switches.has(id)) : []
    await this.#search(left, [...absent, ...right], shared)
  }

  /**
   * Without a whole group, a breach can seem renamed because another of its family is renamed or appears. So this follows
   * every breach that goes missing down to single values, until there have been `limit` renders.
   */
  async #searchRenamed(group: readonly Suspect[], breaches: readonly BreachKey[], limit: number): Promise<void> {
    const [first] = group
    const open = this.#open(breaches).filter(({ id }) => !this.#switches.has(id))
    if (!first || open.length === 0 || this.#trials.size >= limit) return
    const trial = await this.#without(group)
    if (group.length === 1) {
      if (trial) this.#convict(first, this.#goneIn(trial, open), trial)
      return
    }
    const missing = trial ? missingIn(trial, open) : open
    await this.#searchRenamed(group.slice(0, group.length >> 1), missing, limit)
    await this.#searchRenamed(group.slice(group.length >> 1), missing, limit)
  }

  #convict({ value, origin: { path, source, location } }: Suspect, gone: readonly BreachKey[], trial: Trial): void {
    const cause: Cause = value === SECRET ? { by: 'unseen', reason: 'secret' } : { by: 'value', path, source, location }
    for (const { id, object = '' } of gone) {
      if (trial.objects.has(object)) this.#causes.set(id, cause)
      else if (!this.#switches.has(id)) this.#switches.set(id, cause)
    }
  }

  #blame(breaches: readonly BreachKey[], cause: Cause): void {
    for (const { id } of breaches) this.#causes.set(id, cause)
  }

  #open(breaches: readonly BreachKey[]): BreachKey[] {
    return breaches.filter(({ id }) => !this.#causes.has(id))
  }

  #dispensable(suspects: readonly Suspect[]): Suspect[] {
    return suspects.filter((suspect) => !this.#required.has(suspect))
  }

  /** A breach that only changed its name, as it does without `fullnameOverride`, is not gone. */
  #goneIn(trial: Trial, breaches: readonly BreachKey[]): BreachKey[] {
    const before = new Set(this.#tracing.breaches.map(({ id }) => id))
    const renamed = new Set(trial.breaches.filter(({ id }) => !before.has(id)).map(({ family }) => family))
    return missingIn(trial, breaches).filter(({ family }) => !renamed.has(family))
  }

  async #without(absent: readonly Suspect[]): Promise<Trial | undefined> {
    const left = new Set(absent)
    const editor = new TreeEditor<ValueMap>({})
    for (const suspect of this.#suspects) {
      const value = left.has(suspect) ? suspect.instead : suspect.value
      if (value !== undefined) editor.set(suspect.path, value)
    }
    const values = editor.snapshot()
    const key = JSON.stringify(values)
    if (!this.#trials.has(key)) this.#trials.set(key, await this.#tracing.render(values, false))
    return this.#trials.get(key)
  }
}

function missingIn(trial: Trial, breaches: readonly BreachKey[]): BreachKey[] {
  const present = new Set(trial.breaches.map(({ id }) => id))
  return breaches.filter(({ id }) => !present.has(id))
}

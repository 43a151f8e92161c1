// The versions of a policy or mirror that are in force side by side during a rollout.
import { textAt } from '../values/fields.ts'
import { getAt } from '../values/tree.ts'
import { isMap, type Value, type ValueMap } from '../values/value.ts'
import { API_VERSION, type SelectorSpec } from './kinds.ts'
import { parseResource, type Broken, type Parsed } from './parse.ts'
import { Problems } from './problems.ts'
import { recordedSpecs, specsInForce, specText } from './rollout.ts'
import { MATCH } from './schema/common.ts'
import { readMatch, readSelectors, type Selector } from './selector.ts'
import { checkShape } from './shape.ts'

/** Whether any of these selectors holds for the release in question. */
export type Holds = (selectors: readonly Selector[]) => boolean

export interface Version {
  parsed: Parsed
  /** Whether a release's stage has this version. Absent when it is the only one. */
  reaches?: (holds: Holds) => boolean
}

interface Stage {
  match: readonly Selector[]
  parsed: Parsed
}

/** A set is rebuilt whenever any of its objects changes, and this spares compiling the others again. */
const compiled = new WeakMap<Parsed, readonly Version[]>()

/** The recorded specs that releases get in place of an object's own, newest first. */
export function recordedVersions(item: Parsed): readonly Version[] | undefined {
  const recorded = specsInForce(item.object)
  if (!recorded) return undefined
  const known = compiled.get(item)
  if (known) return known
  const stages = [
    ...recorded.stages.map((stage, i) => readStage(item, stage, i)),
    { match: everyRelease(), parsed: parseRecorded(item, recorded.completed, ['completed']) },
  ]
  const versions = stages.map((stage): Version => ({
    parsed: stage.parsed,
    reaches: (holds) => stages.find(({ match }) => holds(match)) === stage,
  }))
  compiled.set(item, versions)
  return versions
}

const everyRelease = (): Selector[] => readMatch(undefined, new Problems())

/** A stage whose selectors cannot be read may hold any release. */
function readStage(item: Parsed, stage: Value, index: number): Stage {
  const problems = new Problems()
  const field = ['status', 'rollout', 'stages', index, 'match']
  const selectors = getAt(stage, ['match']) ?? null
  checkShape(MATCH, selectors, field, problems)
  const match = readSelectors(field, selectors as SelectorSpec[], problems)
  if (problems.errors.length > 0) return { match: everyRelease(), parsed: unreadable(item, problems) }
  return { match, parsed: parseRecorded(item, textAt(stage, 'spec') ?? '', ['stages', index, 'spec']) }
}

function parseRecorded(item: Parsed, text: string, at: (string | number)[]): Parsed {
  const field = ['status', 'rollout', ...at]
  const spec = jsonMap(text)
  if (!spec) {
    const problems = new Problems()
    problems.add(field, 'is not a spec in JSON')
    return unreadable(item, problems)
  }
  const parsed = parseResource({ apiVersion: API_VERSION, kind: item.kind, metadata: { name: item.name }, spec })
  if (parsed.ok) return parsed
  return { ...parsed, errors: parsed.errors.map((error) => ({ ...error, field: [...field, ...error.field.slice(1)] })) }
}

function unreadable({ kind, name }: Parsed, { errors }: Problems): Broken {
  return { ok: false, kind, name, errors, object: {} }
}

function jsonMap(text: string): ValueMap | undefined {
  try {
    const value = JSON.parse(text) as Value
    return isMap(value) ? value : undefined
  } catch {
    return undefined
  }
}

/** A file is read to see what its spec does. So its status counts only in a dump, where the spec is being rolled out. */
export function withoutForeignStatus<T extends ValueMap>(object: T): T {
  const recorded = recordedSpecs(object)
  return !recorded || textAt(recorded.stages[0], 'spec') === specText(object) ? object : { ...object, status: {} }
}

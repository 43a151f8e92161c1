// How a chart assembles one rendered image from its values, read off the markers in it.
import type { ImageSpec } from '../../images/profile.ts'
import { isHost, splitVersion } from '../../images/reference.ts'
import { formatPath } from '../../values/pattern.ts'
import type { Path } from '../../values/tree.ts'
import { segmentsIn } from './candidates.ts'
import type { Marked } from './probe.ts'

/** A run of whole segments of the name; the last one may stop short of a suffix. */
export interface Span {
  start: number
  end: number
  /** Absent where the template spells the text out. */
  path?: Path
  /** The key's value, which may hold a tag or a slash at its edge. */
  text: string
  outrankedBy: Path[]
  wholeWithHost?: boolean
}

export interface Formula {
  /** The whole reference. */
  image: string
  name: string
  /** The parts that keys hold, in order. */
  spans: Span[]
  prefixedBy: Path[]
  /** Keys that name the image another way; with `end`, by taking the place of the name up to there. */
  replacedBy: { path: Path; end?: number; holdsTag: boolean }[]
  use: NonNullable<ImageSpec['use']>
  /** A probe lost sight of it, so the lists above may be short. */
  partial?: boolean
}

function fitsSegments(name: string, start: number, end: number): boolean {
  return end > start && (start === 0 || name[start - 1] === '/') && (name[end] === '/' || !name.includes('/', end))
}

/** `valueOf` gives the value that a marker was put in front of. */
export function formulaOf({ text, marks }: Marked, valueOf: (path: Path) => string, use: Formula['use']): Formula {
  const [name] = splitVersion(text)
  const spans = marks.flatMap(({ path, at }) => {
    const value = valueOf(path)
    const held = segmentsIn(value)
    const isIntact = name.startsWith(held, at) && fitsSegments(name, at, at + held.length)
    return isIntact ? [{ start: at, end: at + held.length, path, text: value, outrankedBy: [] }] : []
  })
  return { image: text, name, spans, prefixedBy: [], replacedBy: [], use }
}

/** What a blank key did to the name when it was filled: it took the place of `start` to `end`. */
export interface Effect {
  path: Path
  start: number
  end: number
  holdsTag: boolean
}

/** An `end` of -1 is a prefix. Undefined when the change is no plain replacement. */
export function effectOf({ name, image }: Formula, path: Path, at: number, probed: string): Effect | undefined {
  const before = probed.slice(0, at)
  const [after = ''] = probed.slice(at).split(/[:@]/)
  const holdsTag = before + after === probed && image !== name
  if (probed === `/${image}`) return { path, start: 0, end: -1, holdsTag: false }
  const end = name.length - after.length
  return name.startsWith(before) && name.endsWith(after) && fitsSegments(name, at, end)
    ? { path, start: at, end, holdsTag }
    : undefined
}

/** Narrow effects go first: they divide what the template spells out into the parts that wider ones then replace. */
export function addEffects(formula: Formula, effects: readonly Effect[]): void {
  for (const { path, start, end, holdsTag } of effects.toSorted((a, b) => a.end - a.start - (b.end - b.start))) {
    const same = formula.spans.find((span) => span.start === start && span.end === end)
    const keepsTag = holdsTag === (splitVersion(same?.text ?? '')[1] !== '' && !isHost(same?.text ?? ''))
    if (end < 0) formula.prefixedBy.push(path)
    else if (same && keepsTag) same.outrankedBy.push(path)
    else if (formula.spans.every((span) => span.end <= start || span.start >= end)) {
      const text = holdsTag ? formula.image.slice(start) : formula.name.slice(start, end)
      formula.spans = [...formula.spans, { start, end, path, text, outrankedBy: [] }].sort((a, b) => a.start - b.start)
    } else formula.replacedBy.push({ path, end: start === 0 ? end : undefined, holdsTag })
  }
}

/** The spans from `from` on, with the text between them. */
function partsFrom({ name, spans }: Formula, from: number): { parts: Span[]; suffix: string } {
  const parts: Span[] = []
  let at = from
  const addLiteral = (end: number): void => {
    const text = name.slice(at, end).replace(/^\/|\/$/g, '')
    if (text !== '') parts.push({ start: at, end, text, outrankedBy: [] })
  }
  for (const span of spans.filter(({ start }) => start >= from)) {
    addLiteral(span.start)
    parts.push(span)
    at = span.end
  }
  if (at > 0 && name[at] !== '/') return { parts, suffix: name.slice(at) }
  addLiteral(name.length)
  return { parts, suffix: '' }
}

/** The stretches of the name that no key is known to hold. */
export function untracedIn(formula: Formula): string[] {
  return partsFrom(formula, 0).parts.flatMap(({ path, text }) => (path ? [] : [text]))
}

function listed(paths: readonly Path[]): string[] | undefined {
  return paths.length > 0 ? paths.map(formatPath) : undefined
}

/** The image's entry, if a key holds the start of its name, then one for each other way to name it. */
export function entriesOf(formula: Formula, defaultOf: (span: Span) => string | undefined): ImageSpec[] {
  const { prefixedBy, replacedBy, use } = formula
  const restOf = (parts: readonly Span[]): ImageSpec['rest'] =>
    parts.length === 0
      ? undefined
      : parts.map((part) => ({
          path: part.path && formatPath(part.path),
          default: defaultOf(part),
          outrankedBy: listed(part.outrankedBy),
          wholeWithHost: part.wholeWithHost,
        }))
  const entries: ImageSpec[] = []
  const { parts, suffix } = partsFrom(formula, 0)
  const [head, ...rest] = parts
  const weakestPrefix = prefixedBy.at(-1)
  const common = { replacedBy: listed(replacedBy.map(({ path }) => path)), use }
  if (head?.path) {
    const whole = splitVersion(head.text)[1] === '' ? 'repository' : 'reference'
    entries.push({
      path: formatPath(head.path),
      role: rest.length === 0 ? whole : isHost(head.text) ? 'registry' : 'prefix',
      default: defaultOf(head),
      outrankedBy: listed(head.outrankedBy),
      rest: restOf(rest),
      suffix: suffix || undefined,
      prefixedBy: listed(prefixedBy),
      ...common,
    })
  } else if (weakestPrefix) {
    const outrankedBy = listed(prefixedBy.slice(0, -1))
    const front = { path: formatPath(weakestPrefix), role: 'prefix', default: '', outrankedBy } as const
    entries.push({ ...front, rest: restOf(parts), suffix: suffix || undefined, ...common })
  }
  for (const { path, end, holdsTag } of replacedBy) {
    if (end === undefined) continue
    const after = partsFrom(formula, end)
    const wider = replacedBy.filter((other) => (other.end ?? 0) > end || (other.holdsTag && !holdsTag))
    entries.push({
      path: formatPath(path),
      role: after.parts.length > 0 ? 'prefix' : holdsTag ? 'reference' : 'repository',
      rest: restOf(after.parts),
      suffix: after.suffix || undefined,
      prefixedBy: listed(prefixedBy),
      replacedBy: listed(wider.map((other) => other.path)),
      use,
    })
  }
  return entries
}

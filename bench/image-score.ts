// Compares two renders of a chart as plain text. It shares no code with the profiler, so that it can find its misses.
export const MIRROR = 'mirror.example'

export interface Score {
  /** Each is a list of repositories. One counts as moved when every mention of it has its exact mirror name. */
  moved: string[]
  missed: string[]
  /** Missed, and named only by test pods. */
  missedInTests: string[]
  /** Missed, and named only by a default in a CRD's schema. */
  missedInCrds: string[]
  /** Words that hold the mirror's host and are not the mirror name of anything that the chart rendered before. */
  corrupted: string[]
  /** Lines that differ in more than an image's name. */
  otherChanges: string[]
}

const WORD = /[\w.:/@-]*\w/g
const SEGMENT = '[a-z0-9]+(?:[._-]+[a-z0-9]+)*'
const HOST = '(?:[a-z0-9-]+\\.)+[a-z]{2,}(?::\\d+)?'
const VERSION = '(?::\\w[\\w.-]*)?(?:@sha256:[a-f0-9]{64})?'
const REFERENCE = new RegExp(`^(?:(${HOST})/)?(${SEGMENT}(?:/${SEGMENT})*)(${VERSION})$`)
const NUMBERED = /^(?::v?\d|:latest|.*@)/

interface Line {
  text: string
  previous: string
  test: boolean
  crd: boolean
}

/** Operators take some images in two parts: as fields of a custom resource, or as two variables. */
function joinedUp(document: string): string {
  const joined = document
    .replace(/^( *)repository: *"?([^\s"]+)"?\n\1image: *"?([^\s"/]+)"?$/gm, '$1image: $2/$3')
    .replace(/(name: (\w+)_IMAGE\s+value: )"?([^\s"/]+)"?\s+- name: \2_REPO_URL\s+value: "?([^\s"]+)"?/g, '$1$4/$3')
  // Outside a container, a name with no registry, folder or tag waits for the user to give the rest.
  return /containers:/i.test(joined) ? joined : joined.replace(/^ *image: *"?[\w-]+"?$/gm, '')
}

function linesOf(render: string): Line[] {
  return render.split(/^---.*$/m).flatMap((document) => {
    const crd = /^kind: *"?CustomResourceDefinition/m.test(document)
    const test = /helm\.sh\/hook["']?: *["']?test/.test(document)
    const texts = joinedUp(document)
      .split('\n')
      .filter((text) => !/^\s*(?:#|$)/.test(text))
    const lines = texts.map((text, i) => ({ text, previous: texts[i - 1] ?? '', test, crd }))
    return crd ? lines.filter(({ text }) => /^\s*default: *\S+$/.test(text)) : lines
  })
}

/** `busybox:1` is `docker.io/library/busybox:1`. */
function spelledOut(word: string): string | undefined {
  const [, host = 'docker.io', path, version = ''] = REFERENCE.exec(word) ?? []
  const registry = /^(?:index|registry-1)\.docker\.io$/.test(host) ? 'docker.io' : host
  return path && `${registry}/${registry === 'docker.io' && !path.includes('/') ? 'library/' : ''}${path}${version}`
}

function repositoryOf(image: string): string {
  return image.replace(/(\/[^:@]*)[:@].*/, '$1')
}

function looksLikeImage(word: string, { text, previous }: Line): boolean {
  const [, host, path = '', version = ''] = REFERENCE.exec(word) ?? []
  if (path === '' || /\.(?:png|svg|jpe?g|gif|ya?ml|json)$/.test(path)) return false
  const lead = text.slice(0, text.indexOf(word))
  if (/^[\s-]*image: *["']?$/.test(lead)) return true
  // A label's name, such as app.kubernetes.io/instance.
  if (/^[\s"'-]*$/.test(lead) && /^["']?:(?: |$)/.test(text.slice(lead.length + word.length))) return false
  const isAnnounced =
    /image/i.test(lead) || (/image/i.test(previous) && /^[\s-]*(?:value:|default:)?[\s"'|]*$/.test(lead))
  if (version === '') return host !== undefined && isAnnounced && lead.length < 120
  if (host !== undefined) return isAnnounced || NUMBERED.test(version)
  return path.includes('/') ? isAnnounced || /:v?\d+\.\d/.test(version) : isAnnounced && NUMBERED.test(version)
}

/** `again` is a second render with the first one's values: it tells which lines are random. */
export function scoreRenders(
  before: string,
  again: string,
  after: string,
  mirrorNameOf: (image: string) => string,
): Score {
  const [was, is] = [linesOf(before), linesOf(after)]
  const wordsIn = (lines: Line[]): { word: string; line: Line }[] =>
    lines.flatMap((line) => (line.text.replaceAll('\\n', ' ').match(WORD) ?? []).map((word) => ({ word, line })))
  const [wordsBefore, wordsAfter] = [wordsIn(was), wordsIn(is)]
  const present = new Set(wordsAfter.map(({ word }) => word))

  const sources = new Map<string, string>()
  const images = new Map<string, Set<string>>()
  for (const { word, line } of wordsBefore) {
    const image = spelledOut(word)
    if (image === undefined) continue
    sources.set(mirrorNameOf(image), word)
    const movedWithVersion = present.has(mirrorNameOf(image)) && image !== repositoryOf(image)
    if (movedWithVersion || looksLikeImage(word, line)) {
      images.set(repositoryOf(image), (images.get(repositoryOf(image)) ?? new Set()).add(word))
    }
  }

  const score: Score = { moved: [], missed: [], missedInTests: [], missedInCrds: [], corrupted: [], otherChanges: [] }
  for (const [repository, spellings] of images) {
    // A bare name, such as `redis`, is also a label; it is left over only where it still stands as an image.
    const left = wordsAfter.filter(
      ({ word, line }) => spellings.has(word) && (/[/:]/.test(word) || looksLikeImage(word, line)),
    )
    const arrived = [...spellings].every((word) => present.has(mirrorNameOf(spelledOut(word) ?? '')))
    if (left.length === 0) score[arrived ? 'moved' : 'corrupted'].push(repository)
    else if (left.every(({ line }) => line.test)) score.missedInTests.push(repository)
    else score[left.every(({ line }) => line.test || line.crd) ? 'missedInCrds' : 'missed'].push(repository)
  }
  // Some charts also print a registry by itself, or a registry and a namespace.
  const isStartOfName = (word: string): boolean => [...sources.keys()].some((name) => name.startsWith(`${word}/`))
  const inMirror = [...present].filter((word) => word.includes(MIRROR))
  score.corrupted.push(...inMirror.filter((word) => !sources.has(word) && !isStartOfName(word)))

  const neutral = ({ text }: Line): string =>
    text.replaceAll('\\n', ' ').replace(WORD, (word) => {
      const source = sources.get(word) ?? word
      return /[/:]/.test(source) || source !== word
        ? (spelledOut(source) ?? source)
        : images.has(spelledOut(word) ?? '')
          ? (spelledOut(word) ?? word)
          : word.replace(`${MIRROR}/`, '')
    })
  const keyOf = (text: string): string => /^[^:=]*[:=]/.exec(text)?.[0] ?? /^\s*/.exec(text)?.[0] ?? ''
  const [old, fresh] = [was.map(neutral), is.map(neutral)]
  const random = new Set(onlyIn(old, linesOf(again).map(neutral)).map(keyOf))
  const changes = [...onlyIn(old, fresh).map((text) => ['-', text]), ...onlyIn(fresh, old).map((text) => ['+', text])]
  score.otherChanges = changes
    .filter(([, text = '']) => !random.has(keyOf(text)))
    .map(([sign = '', text = '']) => `${sign} ${text.trim()}`)
  return score
}

function onlyIn(these: readonly string[], those: readonly string[]): string[] {
  const counts = new Map<string, number>()
  for (const text of those) counts.set(text, (counts.get(text) ?? 0) + 1)
  return these.filter((text) => {
    const left = counts.get(text) ?? 0
    counts.set(text, left - 1)
    return left <= 0
  })
}

// The layers of an Argo CD source that live in Git. Only a checkout can show them. Mirrors
// https://github.com/argoproj/argo-cd/blob/master/reposerver/repository/repository.go
import type { KubeObject, Lookup, ObjectReader } from '../../kube/object.ts'
import { refKey, refTo, type ObjectRef } from '../../kube/reference.ts'
import { listAt, textAt } from '../../values/fields.ts'
import { readValues } from '../../values/read.ts'
import type { SetBudget } from '../../values/set.ts'
import { getAt, type Path } from '../../values/tree.ts'
import {
  assignmentLayer,
  escapeForSet,
  invalidLayer,
  parsedLayer,
  siteIn,
  tooManyEntries,
  type Site,
} from '../layers.ts'
import type { Layer } from '../model.ts'
import { MAX_SOURCES, VALUE_FILE, type SourceReader } from '../sources.ts'
import { expandIn } from './parameters.ts'
import { isOci, isOneOfSeveral, repositoryChart } from './sources.ts'

/** A file's place in a repository, or why no checkout can show it. */
type Located = ObjectRef | string

export function valueFileLayers(app: KubeObject, at: Path, { view, texts }: SourceReader): Layer[] {
  const field = [...at, 'helm', 'valueFiles']
  const names = listAt(app, ...field)
  const surplus = tooManyEntries(app, field, MAX_SOURCES)
  if (surplus) return [surplus]
  const optional = getAt(app, [...at, 'helm', 'ignoreMissingValueFiles']) === true
  const parse = (site: Site, text: string): Layer => parsedLayer(site, text, readValues(text, { budget: texts }))
  const source = getAt(app, at)
  const packaged = isOci(source) || repositoryChart(source) !== undefined
  const entries = names.flatMap((name, i) => {
    if (typeof name !== 'string') return []
    const located = locate(app, at, name)
    return [{ name, i, located, key: typeof located === 'string' ? name : refKey(located) }]
  })
  // Helm gets each file once: where it is first named, or else where a glob first finds it.
  const taken = new Set(entries.map(({ key }) => key))
  return entries.flatMap(({ name, i, located, key }) => {
    if (entries.some((other) => other.i < i && other.key === key)) return []
    // The chart's own file adds nothing when it comes first.
    if (i === 0 && name === 'values.yaml' && packaged) return []
    const wanted = (file: ObjectRef): boolean => {
      const id = refKey(file)
      return id === key || (!taken.has(id) && Boolean(taken.add(id)))
    }
    return layersOf(siteIn(app, [...field, i]), located, { name, optional, view, wanted }, parse)
  })
}

export function fileParameterLayers(app: KubeObject, at: Path, view: ObjectReader, budget: SetBudget): Layer[] {
  const field = [...at, 'helm', 'fileParameters']
  const surplus = tooManyEntries(app, field)
  if (surplus) return [surplus]
  return listAt(app, ...field).flatMap((entry, i) => {
    const site = siteIn(app, [...field, i])
    const [key, name] = [textAt(entry, 'name') ?? '', textAt(entry, 'path') ?? '']
    const { target } = assignmentLayer(site, `${key}=${name}`, 'string', budget)
    if (!target) return [invalidLayer(site, 'a file parameter must set exactly one path', entry)]
    const parse = (found: Site, text: string): Layer =>
      assignmentLayer(found, `${key}=${escapeForSet(text)}`, 'string', budget)
    return layersOf({ ...site, target, confined: true }, locate(app, at, name), { name, optional: false, view }, parse)
  })
}

/** A file in the source's own folder. */
export function fileInSource(app: KubeObject, at: Path, name: string, view: ObjectReader): Lookup {
  const located = locate(app, at, name)
  return typeof located === 'string' ? { state: 'unreadable', reason: located } : view.get(located)
}

interface FileRequest {
  name: string
  optional: boolean
  view: ObjectReader
  wanted?: (file: ObjectRef) => boolean
}

function layersOf(
  site: Site,
  ref: Located,
  { name, optional, view, wanted }: FileRequest,
  parse: (site: Site, text: string) => Layer,
): Layer[] {
  const opaque = (why: string): Layer[] => {
    const content = typeof ref === 'string' ? name : [ref.namespace, ref.name]
    return [
      { ...site, values: {}, unread: { state: 'opaque', channel: 'valueFiles', reason: `${name}: ${why}`, content } },
    ]
  }
  if (typeof ref === 'string') return opaque(ref)
  const lookup = view.get(ref)
  if (lookup.state === 'unreadable') return opaque(lookup.reason)
  if (lookup.state === 'missing') return optional ? [] : [invalidLayer(site, `${name} does not exist`, name)]
  return listAt(lookup.object, 'files').flatMap((file, i) => {
    const path = textAt(file, 'path') ?? name
    if (wanted?.({ ...ref, name: path }) === false) return []
    const place = { object: ref, field: ['files', i, 'content'] }
    return parse({ ...site, source: path, place }, textAt(file, 'content') ?? '')
  })
}

function locate(app: KubeObject, at: Path, name: string): Located {
  const [first = '', ...rest] = name.split('/')
  const siblings = isOneOfSeveral(at) ? listAt(app, ...at.slice(0, -1)) : []
  const referenced = siblings.find((source) => `$${textAt(source, 'ref') ?? '/'}` === first)
  const source = referenced ?? getAt(app, at)
  const path = expandIn(app, at, referenced ? rest.join('/') : name)
  if (path.includes('://')) return 'it is a URL'
  if (repositoryChart(source) !== undefined) return 'it is inside the chart'
  if (path.includes('$ARGOCD_APP_REVISION')) return 'its name is known only at sync time'
  const folder = referenced || path.startsWith('/') ? '' : (textAt(source, 'path') ?? '')
  const segments: string[] = []
  for (const segment of `${folder}/${path}`.split('/')) {
    if (segment === '..' && segments.pop() === undefined) return 'it is outside the repository'
    if (segment !== '..' && segment !== '.' && segment !== '') segments.push(segment)
  }
  return refTo(VALUE_FILE, textAt(source, 'repoURL') ?? '', segments.join('/'))
}

// The layers of an Argo CD source that live in Git. Only a checkout can show them. Mirrors
// https://github.com/argoproj/argo-cd/blob/master/reposerver/repository/repository.go
import type { KubeObject, ObjectReader } from '../../kube/object.ts'
import { refTo, type ObjectRef } from '../../kube/reference.ts'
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

export function valueFileLayers(app: KubeObject, at: Path, { view, texts }: SourceReader): Layer[] {
  const field = [...at, 'helm', 'valueFiles']
  const names = listAt(app, ...field)
  const surplus = tooManyEntries(app, field, MAX_SOURCES)
  if (surplus) return [surplus]
  const optional = getAt(app, [...at, 'helm', 'ignoreMissingValueFiles']) === true
  const parse = (site: Site, text: string): Layer => parsedLayer(site, text, readValues(text, { budget: texts }))
  return names.flatMap((name, i) => {
    // The chart's own file adds nothing when it comes first.
    if (typeof name !== 'string' || names.indexOf(name) < i) return []
    if (i === 0 && name === 'values.yaml' && textAt(app, ...at, 'chart') !== undefined) return []
    return layersOf(siteIn(app, [...field, i]), fileRef(app, at, name), { name, optional, view }, parse)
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
    return layersOf({ ...site, target, confined: true }, fileRef(app, at, name), { name, optional: false, view }, parse)
  })
}

function layersOf(
  site: Site,
  ref: ObjectRef | undefined,
  { name, optional, view }: { name: string; optional: boolean; view: ObjectReader },
  parse: (site: Site, text: string) => Layer,
): Layer[] {
  const lookup = ref && view.get(ref)
  if (!ref || !lookup || lookup.state === 'unreadable') {
    const reason = `${name}: ${lookup?.state === 'unreadable' ? lookup.reason : 'it is a URL, or inside the chart'}`
    const content = ref ? [ref.namespace, ref.name] : name
    return [{ ...site, values: {}, unread: { state: 'opaque', channel: 'valueFiles', reason, content } }]
  }
  if (lookup.state === 'missing') return optional ? [] : [invalidLayer(site, `${name} does not exist`, name)]
  return listAt(lookup.object, 'files').map((file, i) => {
    const place = { object: ref, field: ['files', i, 'content'] }
    return parse({ ...site, source: textAt(file, 'path') ?? name, place }, textAt(file, 'content') ?? '')
  })
}

/** Nothing for a URL, or a file inside a packaged chart. */
function fileRef(app: KubeObject, at: Path, name: string): ObjectRef | undefined {
  if (name.includes('://')) return undefined
  const [first = '', ...rest] = name.split('/')
  const siblings = typeof at.at(-1) === 'number' ? listAt(app, ...at.slice(0, -1)) : []
  const referenced = siblings.find((source) => `$${textAt(source, 'ref') ?? '/'}` === first)
  const source = referenced ?? getAt(app, at)
  if (textAt(source, 'chart') !== undefined) return undefined
  const path = expandIn(app, at, referenced ? rest.join('/') : name)
  const folder = referenced || path.startsWith('/') ? '' : (textAt(source, 'path') ?? '')
  const segments: string[] = []
  for (const segment of `${folder}/${path}`.split('/')) {
    if (segment === '..' && segments.pop() === undefined) return undefined
    if (segment !== '..' && segment !== '.' && segment !== '') segments.push(segment)
  }
  return refTo(VALUE_FILE, textAt(source, 'repoURL') ?? '', segments.join('/'))
}

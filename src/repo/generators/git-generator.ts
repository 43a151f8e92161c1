// Mirrors https://github.com/argoproj/argo-cd/blob/master/applicationset/generators/git.go
import { realpathSync } from 'node:fs'
import { basename, dirname, join } from 'node:path'
import { InputError } from '../../io/input-error.ts'
import { accessing, displayPath, isInside, readText } from '../../io/read-file.ts'
import { listAt, textAt } from '../../values/fields.ts'
import { getAt } from '../../values/tree.ts'
import type { Value, ValueMap } from '../../values/value.ts'
import { folderHolding } from '../manifests.ts'
import { locateIn } from '../positions.ts'
import { withoutLogin } from '../repositories.ts'
import { fileMatcher, folderMatcher, pathsIn } from './checkout-paths.ts'
import { flattened, isGoTemplate, mapsIn, writtenAt, type Generating, type ParameterSet } from './parameter-sets.ts'

export function* gitParameters(git: Value, context: Generating): Generator<ParameterSet> {
  const url = textAt(git, 'repoURL') ?? ''
  const checkout = context.repositories.checkoutOf(url, folderHolding(context.set))
  if (checkout === undefined) {
    yield { values: {}, gap: `${withoutLogin(url)} is not known to be this repository; see --repo` }
    return
  }
  const paths = context.checkouts.get(checkout) ?? pathsIn(checkout)
  context.checkouts.set(checkout, paths)
  // In a matrix, the paths are gone through once for each set of the first generator.
  context.budget.spend('characters', paths.files.length + paths.folders.length)
  const prefix = textAt(git, 'pathParamPrefix')
  const folders = listAt(git, 'directories')
  if (folders.length > 0) {
    for (const folder of chosen(paths.folders, folders, folderMatcher))
      yield { values: pathParameters(folder, undefined, prefix, context) }
    return
  }
  if (listAt(git, 'files').length === 0) throw new InputError('a Git generator needs directories or files')
  for (const path of chosen(paths.files, listAt(git, 'files'), fileMatcher)) {
    const file = displayPath(join(checkout, path))
    const real = accessing(file, () => realpathSync(file))
    if (!isInside(checkout, real)) throw new InputError('it links out of the repository', { file })
    const text = readText(file).replace(/\r\n?/g, '\n')
    context.budget.spend('characters', text.length)
    const { maps, isList } = mapsIn(text, { file })
    const own = pathParameters(dirname(path), basename(path), prefix, context)
    for (const value of maps) {
      yield {
        values: { ...(isGoTemplate(context) ? value : flattened(value)), ...own },
        locate(spot) {
          const field = writtenAt(value, spot.field)
          const document = { file, value, slice: () => ({ text, line: 1 }) }
          return field && (isList ? { file, line: 1 } : locateIn(document, { ...spot, field }))
        },
      }
    }
  }
}

/** An exclusion wins, wherever it stands. */
function chosen(paths: string[], items: readonly Value[], matcher: typeof fileMatcher): string[] {
  const [included = [], excluded = []] = [false, true].map((exclude) =>
    items
      .filter((item) => (getAt(item, ['exclude']) === true) === exclude)
      .map((item) => matcher(textAt(item, 'path') ?? '')),
  )
  return paths.filter((path) => included.some((test) => test(path)) && !excluded.some((test) => test(path)))
}

function pathParameters(
  folder: string,
  filename: string | undefined,
  prefix: string | undefined,
  context: Generating,
): ValueMap {
  const segments = folder.split('/')
  const names = {
    basename: basename(folder),
    basenameNormalized: asDnsName(basename(folder)),
    ...(filename !== undefined && { filename, filenameNormalized: asDnsName(filename) }),
  }
  if (isGoTemplate(context)) {
    const path = { path: folder, segments, ...names }
    return prefix === undefined ? { path } : { [prefix]: { path } }
  }
  const key = prefix === undefined ? 'path' : `${prefix}.path`
  const indexed = Object.fromEntries(segments.map((segment, i) => [`${key}[${i}]`, segment]))
  return { [key]: folder, ...flattened({ [key]: names }), ...indexed }
}

function asDnsName(name: string): string {
  return name
    .toLowerCase()
    .replace(/[^-a-z0-9.]/gu, '-')
    .slice(0, 253)
    .replace(/^[-.]+|[-.]+$/g, '')
}

// What stands between a template's delimiters, for the few forms that only name a value.
import { textAt } from '../../values/fields.ts'
import { InputError } from '../../io/input-error.ts'
import { quote } from '../../base/nearest.ts'
import { getAt, type Path } from '../../values/tree.ts'
import { parseJson, type Value, type ValueMap } from '../../values/value.ts'

export interface Parameters {
  values: ValueMap
  /** Why there may be more of them than `values`. */
  gap?: string | undefined
}

export interface Syntax {
  open: string
  close: string
  /** What a parameter's path starts with in a Go template: nothing, or `inputs`. Without it, tags are bare names. */
  root?: string
  /** Go's `missingkey` option. */
  missingKey?: string | undefined
  /** Parameters that the controller adds, whose values are not known here. */
  builtIn?: readonly string[]
}

const STRING = String.raw`"(?:[^"\\]|\\.)*"|\x60[^\x60]*\x60`
export const LEADING_STRING = new RegExp(String.raw`-?\s*(?:${STRING})`, 'y')
const ONLY_STRING = new RegExp(`^(?:${STRING})$`)
const FIELDS = /^(\w*)((?:\.[A-Za-z_]\w*)+)$/
const INDEX = /^index\s+(\w*[\w.]*)((?:\s+(?:\d+|"[^"\\\s]*"))+)$/

/** The parameter that an action names. */
export function pathOf(action: string, { root }: Syntax): Path | undefined {
  if (root === undefined) return [action]
  const [, subject = action, keys = ''] = INDEX.exec(action) ?? []
  const [, start, fields = ''] = keys && subject === (root || '.') ? ['', root] : (FIELDS.exec(subject) ?? [])
  if (start !== root) return undefined
  const indexes = keys.match(/\S+/g)?.map((key) => (key.startsWith('"') ? key.slice(1, -1) : Number(key)))
  return [...fields.split('.').slice(1), ...(indexes ?? [])]
}

/** A scalar as Go prints it. Nothing for a number that it would give an exponent. */
export function printed(value: Value | undefined): string | undefined {
  if (typeof value === 'number')
    return value === 0 || (Math.abs(value) >= 1e-4 && Math.abs(value) < 1e6) ? String(value) : undefined
  return typeof value === 'string' || typeof value === 'boolean' ? String(value) : undefined
}

/** The text of an action, or nothing where plain substitution is not enough. */
export function resolve(tag: string, { values, gap }: Parameters, syntax: Syntax): string | undefined {
  const action = tag.trim()
  if (syntax.root === undefined) {
    const value = getAt(values, [action])
    if (typeof value === 'string') return value
    return gap === undefined ? `${syntax.open}${tag}${syntax.close}` : undefined
  }
  if (action.startsWith('/*') && action.endsWith('*/')) return ''
  if (ONLY_STRING.test(action)) return action.startsWith('`') ? action.slice(1, -1) : textAt(parseJson(action))

  const [subject = '', cast, ...more] = action.split('|').map((part) => part.trim())
  const path = pathOf(subject, syntax)
  if (!path || more.length > 0 || syntax.builtIn?.includes(String(path[0]))) return undefined
  const value = getAt(values, path)
  if (value === undefined) {
    if (gap !== undefined || subject.startsWith('index')) return undefined
    if (syntax.missingKey === 'error') throw new InputError(`there is no parameter ${quote(path.join('.'))}`)
    return cast === undefined && syntax.missingKey !== 'zero' ? '<no value>' : undefined
  }
  if (cast === 'int') return /^(?:0|-?[1-9]\d{0,14})$/.exec(typeof value === 'object' ? '' : String(value))?.[0]
  const text = printed(value)
  if (text === undefined || cast === undefined) return text
  return cast === 'quote' ? JSON.stringify(text) : undefined
}

// A chart's templates and files are most of a record's JSON, and nothing here reads them.
import { randomUUID } from 'node:crypto'
import { listAt, textAt } from '../values/fields.ts'
import { hasTooManyItems, MAX_JSON_ITEMS } from '../values/json-size.ts'
import { ValuesError, type Value } from '../values/value.ts'

/** In valid JSON this is always a key and the start of its string, since no escaped quote follows a comma. */
const FILE_CONTENT = Buffer.from(',"data":"')
const QUOTE = 0x22
const BACKSLASH = 0x5c
/** Stands where a string was cut out. No client knows it, so none can put it elsewhere. */
const MARK = randomUUID()
const SHORTEST_CUT = 1024

function parse(json: string): Value {
  if (hasTooManyItems(json)) throw new ValuesError(`it has more items than the limit of ${MAX_JSON_ITEMS}`)
  return JSON.parse(json) as Value
}

/** As `JSON.parse`, except that the `data` of the chart's templates and files may be lost. Past a limit, a ValuesError. */
export function parseRecordJson(json: Buffer): Value {
  const kept: string[] = []
  let rest = 0
  for (let key = json.indexOf(FILE_CONTENT); key >= 0; key = json.indexOf(FILE_CONTENT, key + 1)) {
    const start = key + FILE_CONTENT.length
    const end = json.indexOf(QUOTE, start)
    if (end - start < SHORTEST_CUT || json[end - 1] === BACKSLASH) continue
    kept.push(json.toString('utf8', rest, start))
    rest = end
  }
  const release = parse([...kept, json.toString('utf8', rest)].join(MARK))
  const files = ['templates', 'files'].flatMap((list) => listAt(release, 'chart', list))
  const marked = files.filter((file) => textAt(file, 'data') === MARK)
  // A cut that hit a key of the same name elsewhere, as in the values, leaves a mark missing here.
  return marked.length === kept.length ? release : parse(json.toString())
}

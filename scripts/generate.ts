// `npm run generate`: writes every generated file.
import { mkdirSync, writeFileSync } from 'node:fs'
import { dirname } from 'node:path'
import { packagePath } from '../src/io/package-root.ts'
import { GENERATORS } from './generators.ts'

for (const generate of GENERATORS) {
  for (const [path, content] of generate()) {
    mkdirSync(dirname(packagePath(path)), { recursive: true })
    writeFileSync(packagePath(path), content)
    console.log(path)
  }
}

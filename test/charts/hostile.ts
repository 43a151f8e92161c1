// Archives that `helm package` would never make, and templates that never end.
import { gzipSync } from 'node:zlib'
import { Header } from 'tar'

/** A value is a file's content, or the fields of an entry that has none. */
export function tarball(entries) {
  const blocks = Object.entries(entries).flatMap(([path, entry]) => {
    const isFile = typeof entry === 'string' || Buffer.isBuffer(entry)
    const body = Buffer.from(isFile ? entry : '')
    const header = Buffer.alloc(512)
    new Header({ path, type: 'File', mode: 0o644, size: body.length, ...(isFile ? {} : entry) }).encode(header)
    return [header, body, Buffer.alloc(-body.length & 511)]
  })
  return gzipSync(Buffer.concat([...blocks, Buffer.alloc(1024)]), { level: 1 })
}

export const metadata = (name) => `apiVersion: v2\nname: ${name}\nversion: 1.0.0\n`

export function archive(files, name = 'app') {
  const all = { 'Chart.yaml': metadata(name), ...files }
  return tarball(Object.fromEntries(Object.entries(all).map(([path, entry]) => [`${name}/${path}`, entry])))
}

export const printing = (expression) => ({ 'templates/a.yaml': `kind: Shown\nshown: {{ ${expression} | toJson }}\n` })

export const ENDLESS = {
  'templates/a.yaml': '{{ $all := until 9999 }}{{ range $all }}{{ range $all }}{{ range $all }}{{ end }}{{ end }}{{ end }}',
}

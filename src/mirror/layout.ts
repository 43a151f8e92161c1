// A folder in the OCI image layout: https://github.com/opencontainers/image-spec/blob/main/image-layout.md
// skopeo writes one only by converting Docker's manifests, which changes their digests. So it copies through its own
// `dir:` format, whose files we move into the layout and link out of it.
import {
  existsSync,
  mkdirSync,
  readdirSync,
  readFileSync,
  renameSync,
  rmSync,
  symlinkSync,
  writeFileSync,
} from 'node:fs'
import { join, resolve } from 'node:path'
import { digestOf } from '../adapters/archive-source.ts'
import { jsonText } from '../base/text.ts'
import { hasHost, parseImage } from '../images/reference.ts'
import { InputError } from '../io/input-error.ts'
import { accessing, readBytes, readText } from '../io/read-file.ts'
import { makeScratch, removeScratch } from '../io/scratch.ts'
import { countAt, textAt } from '../values/fields.ts'
import { childOf, getAt } from '../values/tree.ts'
import { parseJson, type Value } from '../values/value.ts'

/** One image, chart or signature of the layout. */
export interface LayoutEntry {
  /** Its reference in the mirror. */
  target: string
  descriptor: { mediaType: string; digest: string; size: number }
  /** The digests of its simple signatures, by skopeo's name for each. */
  signatures: Record<string, string>
}

const NAME = 'org.opencontainers.image.ref.name'
const SIGNATURE = 'valuesguard.dev/'
const DIGEST = /^sha256:[\da-f]{64}$/
const SIGNATURE_FILE = /^([\da-f]{64}\.)?signature-\d+$/
const PARTIAL = '.partial'

const hexOf = (digest: string): string => digest.slice(digest.indexOf(':') + 1)

export class Layout {
  readonly #folder: string
  readonly #entries = new Map<string, LayoutEntry>()

  /** With `create`, a folder that is no layout yet becomes one. */
  constructor(folder: string, create = false) {
    this.#folder = resolve(folder)
    const file = join(folder, 'index.json')
    if (create && !existsSync(file)) {
      accessing(folder, () => {
        mkdirSync(join(folder, 'blobs', 'sha256'), { recursive: true })
        writeFileSync(join(folder, 'oci-layout'), jsonText({ imageLayoutVersion: '1.0.0' }))
        this.#writeIndex()
      })
    }
    const entries = getAt(parseJson(readText(file)), ['manifests'])
    if (!Array.isArray(entries)) throw new InputError('not the index of an OCI layout', { file })
    for (const entry of entries.map((one) => entryOf(one, file))) this.#entries.set(entry.target, entry)
  }

  get entries(): LayoutEntry[] {
    return [...this.#entries.values()]
  }

  holds(target: string, digest: string): boolean {
    return this.#entries.get(target)?.descriptor.digest === digest
  }

  /** The digests of an entry's manifest and of those for its platforms. */
  manifestsOf(digest: string): string[] {
    return [digest, ...this.#references(digest, 'manifests').flatMap((one) => this.manifestsOf(one))]
  }

  /** `download` fills an empty folder. The entry is listed only once it is whole, so that a run can be resumed. */
  async add(target: string, download: (folder: string) => Promise<void>): Promise<LayoutEntry> {
    const folder = join(this.#folder, PARTIAL)
    rmSync(folder, { recursive: true, force: true })
    await download(folder)
    const manifest = readFileSync(join(folder, 'manifest.json'))
    const parsed = parseJson(manifest.toString())
    const implied = `application/vnd.oci.image.${childOf(parsed, 'manifests') ? 'index' : 'manifest'}.v1+json`
    const descriptor = {
      mediaType: textAt(parsed, 'mediaType') ?? implied,
      digest: digestOf(manifest),
      size: manifest.length,
    }
    const entry: LayoutEntry = { target, descriptor, signatures: {} }
    for (const name of readdirSync(folder).filter((one) => one !== 'version')) {
      const digest = DIGEST.test(`sha256:${name}`) ? `sha256:${name}` : digestOf(readFileSync(join(folder, name)))
      if (SIGNATURE_FILE.test(name)) entry.signatures[name] = digest
      renameSync(join(folder, name), this.#blob(digest))
    }
    rmSync(folder, { recursive: true })
    this.#entries.set(target, entry)
    this.#writeIndex()
    return entry
  }

  /** `upload` gets a folder that holds the entry. skopeo checks each blob against its digest on the way. */
  async send(
    { descriptor: { digest }, signatures }: LayoutEntry,
    upload: (folder: string) => Promise<void>,
  ): Promise<void> {
    const files = new Map(Object.entries({ ...signatures, 'manifest.json': digest }))
    for (const manifest of this.manifestsOf(digest)) {
      files.set(`${hexOf(manifest)}.manifest.json`, manifest)
      for (const blob of this.#references(manifest, 'config', 'layers')) files.set(hexOf(blob), blob)
    }
    const folder = makeScratch()
    try {
      writeFileSync(join(folder, 'version'), 'Directory Transport Version: 1.1\n')
      for (const [name, blob] of files) symlinkSync(this.#blob(blob), join(folder, name))
      await upload(folder)
    } finally {
      removeScratch(folder)
    }
  }

  #blob(digest: string): string {
    return join(this.#folder, 'blobs', 'sha256', hexOf(digest))
  }

  #references(manifest: string, ...fields: string[]): string[] {
    const file = this.#blob(manifest)
    const content = readBytes(file)
    if (digestOf(content) !== manifest) throw new InputError('it is damaged: its content has another digest', { file })
    const parsed = parseJson(content.toString())
    const descriptors = fields.flatMap((field) => childOf(parsed, field) ?? [])
    return descriptors.map((one) => textAt(one, 'digest') ?? '').filter((digest) => DIGEST.test(digest))
  }

  #writeIndex(): void {
    const manifests = this.entries.map(({ target, descriptor, signatures }) => {
      const signed = Object.entries(signatures).map(([name, digest]) => [SIGNATURE + name, digest] as const)
      return { ...descriptor, annotations: { [NAME]: target, ...Object.fromEntries(signed) } }
    })
    const file = join(this.#folder, 'index.json')
    writeFileSync(file + PARTIAL, jsonText({ schemaVersion: 2, manifests }))
    renameSync(file + PARTIAL, file)
  }
}

function entryOf(value: Value, file: string): LayoutEntry {
  const [target = '', digest = ''] = [textAt(value, 'annotations', NAME), textAt(value, 'digest')]
  if (!hasHost(target) || !parseImage(target) || !DIGEST.test(digest)) {
    throw new InputError('an entry has no digest, or no name in a registry; was it made by mirror save?', { file })
  }
  const signatures: Record<string, string> = {}
  for (const [key, blob] of Object.entries(childOf(value, 'annotations') ?? {})) {
    const name = key.slice(SIGNATURE.length)
    if (key.startsWith(SIGNATURE) && SIGNATURE_FILE.test(name) && DIGEST.test(String(blob)))
      signatures[name] = String(blob)
  }
  const descriptor = { mediaType: textAt(value, 'mediaType') ?? '', digest, size: countAt(value, 'size') ?? 0 }
  return { target, descriptor, signatures }
}

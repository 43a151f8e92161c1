// Says whose code is in the bundle: licence notices for people, and a bill of materials for scanners.
import { existsSync, readdirSync, readFileSync } from 'node:fs'
import { join } from 'node:path'

export interface Package {
  name: string
  version: string
  license: string
  folder: string
}

function packageIn(folder: string): Package {
  const { name, version, license } = JSON.parse(readFileSync(join(folder, 'package.json'), 'utf8')) as Partial<Package>
  if (!name || !version || typeof license !== 'string') throw new Error(`${folder} gives no name, version or licence`)
  return { name, version, license, folder }
}

/** tar is published as a bundle, in which no path shows its dependencies. */
function bundledIn(folder: string): string[] {
  if (!folder.endsWith('node_modules/tar')) return []
  const { dependencies } = JSON.parse(readFileSync(join(folder, 'package.json'), 'utf8')) as { dependencies: object }
  return Object.keys(dependencies).map((name) => {
    const nested = `${folder}/node_modules/${name}`
    return existsSync(nested) ? nested : `node_modules/${name}`
  })
}

/** The installed packages that hold these files, each version once. */
export function packagesOf(files: readonly string[]): Package[] {
  const folders = new Set(files.flatMap((file) => /^.*node_modules\/(@[^/]+\/)?[^/]+/.exec(file)?.[0] ?? []))
  for (const folder of folders) for (const inner of bundledIn(folder)) folders.add(inner)
  const byId = new Map([...folders].map(packageIn).map((one) => [`${one.name}@${one.version}`, one]))
  return [...byId].sort(([a], [b]) => (a < b ? -1 : 1)).map(([, one]) => one)
}

export function noticesOf(packages: readonly Package[]): string {
  const notices = packages.map(({ name, version, license, folder }) => {
    const texts = readdirSync(folder)
      .filter((file) => /^(licen[cs]e|copying|notice|copyright)/i.test(file))
      .sort()
      .map((file) => readFileSync(join(folder, file), 'utf8').trim())
    return [`${name} ${version} (${license})`, ...(texts.length > 0 ? texts : ['It comes with no licence file.'])]
  })
  const sections = [['valuesguard includes code from these packages.'], ...notices]
  return sections.map((parts) => parts.join('\n\n')).join(`\n\n${'='.repeat(80)}\n`) + '\n'
}

/** In CycloneDX. */
export function sbomOf(packages: readonly Package[]): string {
  const componentOf = ({ name, version, license }: Package, type: string): object => ({
    type,
    'bom-ref': `${name}@${version}`,
    name,
    version,
    purl: `pkg:npm/${name.replace('@', '%40')}@${version}`,
    licenses: [{ expression: license }],
  })
  const sbom = {
    bomFormat: 'CycloneDX',
    specVersion: '1.5',
    version: 1,
    metadata: { component: componentOf(packageIn('.'), 'application') },
    components: packages.map((one) => componentOf(one, 'library')),
  }
  return JSON.stringify(sbom, null, 2) + '\n'
}

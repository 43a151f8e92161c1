// `npm run build`: bundles the sources and their libraries into dist/, which then needs no node_modules.
import { build, type BuildOptions, type Metafile, type Plugin } from 'esbuild'
import { readFileSync, rmSync, writeFileSync } from 'node:fs'
import { isBuiltin } from 'node:module'
import { noticesOf, packagesOf, sbomOf } from './third-party.ts'

/** The command line starts the other two, and looks for them beside itself. */
const PROGRAMS = {
  main: 'src/cli/main.ts',
  worker: 'src/webhook/heavy/worker.ts',
  job: 'src/charts/renderer/job.ts',
}

/** Small, and needed by nearly every run. Any other library gets a file of its own, which is read on first use. */
const INLINED = /^(commander|lru-cache|picomatch|@bomb\.sh\/tab)(\/|$)/

const COMMON = {
  bundle: true,
  platform: 'node',
  target: 'node20.19',
  // Names and short lines keep a stack trace readable.
  minifyWhitespace: true,
  lineLimit: 200,
  legalComments: 'none',
  metafile: true,
  logLevel: 'warning',
} as const satisfies BuildOptions

/** The file's name in dist/libraries, by what the sources import. */
const libraries = new Map<string, string>()

const separateLibraries: Plugin = {
  name: 'separate-libraries',
  setup(bundler) {
    // An ES import of the file would be hoisted, and read at every start. A `require` waits for its importer.
    bundler.onResolve({ filter: /^[^./]/ }, ({ path, kind, importer }) =>
      kind === 'entry-point' || importer.includes('node_modules') || isBuiltin(path) || INLINED.test(path)
        ? undefined
        : { path, namespace: 'library' },
    )
    bundler.onResolve({ filter: /^\.\./, namespace: 'library' }, () => ({ external: true }))
    bundler.onLoad({ filter: /./, namespace: 'library' }, ({ path }) => {
      const name = path.replace(/^@|\.js$/g, '').replaceAll('/', '-')
      libraries.set(name, path)
      return { contents: `module.exports = require('../libraries/${name}.cjs')` }
    })
    // The bundler follows `require`, but not a function that createRequire made.
    bundler.onLoad({ filter: /src.base.libraries\.ts$/ }, ({ path }) => ({
      contents: readFileSync(path, 'utf8').replaceAll("load('", "require('"),
      loader: 'ts',
    }))
  },
}

rmSync('dist', { recursive: true, force: true })
const programs = await build({
  ...COMMON,
  entryPoints: PROGRAMS,
  outdir: 'dist/cli',
  format: 'esm',
  banner: { js: "const require = process.getBuiltinModule('node:module').createRequire(import.meta.url);" },
  plugins: [separateLibraries],
})
const separate = await build({
  ...COMMON,
  entryPoints: Object.fromEntries(libraries),
  outdir: 'dist/libraries',
  outExtension: { '.js': '.cjs' },
  format: 'cjs',
})

const inputsOf = ({ inputs }: Metafile): string[] => Object.keys(inputs)
const packages = packagesOf([...inputsOf(programs.metafile), ...inputsOf(separate.metafile)])
writeFileSync('dist/THIRD-PARTY-NOTICES.txt', noticesOf(packages))
writeFileSync('dist/npm.cdx.json', sbomOf(packages))

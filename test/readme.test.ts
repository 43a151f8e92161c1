// The README's example, and what the overview pages say of the code.
import { existsSync, readdirSync, readFileSync } from 'node:fs'
import { dirname, join } from 'node:path'
import t from 'tap'
import { RECORD_ANNOTATION } from '../src/engine/index.ts'
import { packagePath } from '../src/io/package-root.ts'
import { tree } from './cli/tree.ts'
import { admit, flux, world } from './engine/world.ts'

const read = (page) => readFileSync(packagePath(page), 'utf8')

t.test("the README's example prints what it shows, and passes without the locked key", async (t) => {
  const page = read('README.md')
  const files = Object.fromEntries(
    [...page.matchAll(/^```yaml\n(# (\S+)\n[^`]+)```/gm)].map(([, text, path]) => [path, text]),
  )
  const [, args, output] = /^\$ valuesguard (.*)\n([^`]*)```/m.exec(page)
  t.equal((await tree(t, files).run(args)).stdout, output)
  const mended = tree(t, { ...files, 'cilium.yaml': files['cilium.yaml'].replace(/ *ipam.*\n/, '') })
  t.match(await mended.run(args.replace('check', 'render')), { status: 0, stdout: /^ {4}kubeProxyReplacement: true$/m })
})

t.test("the manual's record is the one that is written", async (t) => {
  const [, shown] = /```json\n([^`]+)```/.exec(read('docs/how-it-works.md'))
  const context = world({
    policy: { enforce: { tls: { enabled: true } } },
    mirror: { mirrors: [{ from: '*', to: 'm.example.com/{registry}' }] },
  })
  const { stored } = admit(flux({ values: { sidecars: [{ name: 'proxy', image: 'quay.io/acme/proxy' }] } }), context)
  const sorted = (record) => ({ ...record, edits: record.edits.toSorted((a, b) => a.by.localeCompare(b.by)) })
  t.same(
    sorted(JSON.parse(stored.metadata.annotations[RECORD_ANNOTATION])),
    sorted(JSON.parse(shown.replace(/\/(base|site)"/g, '/p0"'))),
  )
})

t.test('every link between pages leads to a file, and to a heading in it', async (t) => {
  const pages = [
    'README.md',
    'CONTRIBUTING.md',
    'SECURITY.md',
    'policies/profiles/README.md',
    ...readdirSync(packagePath('docs'))
      .filter((name) => name.endsWith('.md'))
      .map((name) => `docs/${name}`),
  ]
  const slug = (heading) =>
    heading
      .toLowerCase()
      .replace(/[^\w -]/g, '')
      .trim()
      .replaceAll(' ', '-')
  // A comment in an example looks like a heading, and is none.
  const prose = (page) => read(page).replace(/^```[^]*?^```/gm, '')
  const broken = pages.flatMap((page) =>
    [...prose(page).matchAll(/\]\((?!https?:)([^)#]*)(?:#([^)]+))?\)/g)]
      .filter(([, file, anchor]) => {
        const target = file ? join(dirname(page), file) : page
        return (
          !existsSync(packagePath(target)) ||
          (anchor &&
            !prose(target)
              .match(/^#+ .*/gm)
              .map(slug)
              .includes(anchor))
        )
      })
      .map(([link]) => `${page}: ${link}`),
  )
  t.same(broken, [])
})

t.test('the files that the architecture page and the steps for contributors name exist', async (t) => {
  for (const page of ['docs/architecture.md', 'CONTRIBUTING.md']) {
    const named = readFileSync(packagePath(page), 'utf8').match(/(?<=`)[a-z][\w/-]*\/[\w.-]+\.ts(?=`)/g)
    t.same(
      named.filter((path) => !existsSync(packagePath(path)) && !existsSync(packagePath('src', path))),
      [],
      page,
    )
  }
})

import t from 'tap'
import { substitute, UNKNOWN } from '../../src/repo/flux/substitute.ts'
import { run } from '../support/process.ts'
import { needs, tool } from '../support/tools.ts'

const env = { A: 'hello', EMPTY: '', URL: 'a/b.c/d', UP: 'ABC' }
const expand = (text) => substitute(text, (name) => (name === 'HIDDEN' ? UNKNOWN : env[name]))

const EXPRESSIONS = `
  \${A} $A $\${A} $$A $$$ a$ \${UNSET} \${UNSET:=d} \${EMPTY:=d} \${EMPTY=d} \${EMPTY:-d} \${A:-d} \${UNSET:=\${A}x}
  \${A:+y} \${UNSET:?y} \${A:1} \${A:1:2} \${A:9} \${A:1:99} \${A:x} \${#A} \${A^} \${A^^} \${UP,} \${UP,,}
  \${A/l/x} \${A//l/x} \${A/l/} \${A/#h/x} \${A/%o/x} \${A/#e/x} \${URL//\\//-} \${URL/./-}
  \${A#h*l} \${A##h*l} \${A%l*} \${A%%l*} \${A#?} \${A#x} \${UNSET:=a:b/c}`
  .trim()
  .split(/\s+/)

t.test('expressions give what flux envsubst gives', needs('flux'), async (t) => {
  const { stdout, stderr } = await run(tool('flux'), ['envsubst'], { input: `${EXPRESSIONS.join('\n')}\n`, env })
  const real = stdout.split('\n')
  t.equal(stderr, '')
  t.strictSame(
    EXPRESSIONS.map((text) => `${text} ${expand(text)}`),
    EXPRESSIONS.map((text, i) => `${text} ${real[i]}`),
  )
})

t.test('what Flux refuses is refused', needs('flux'), async (t) => {
  for (const input of ['${A', '${a.b}', '${UNSET-d}']) {
    t.not((await run(tool('flux'), ['envsubst'], { input, env })).status, 0)
    t.throws(() => expand(input), /for a literal one/)
  }
})

t.test('an expression on an unknown variable stays as written', async (t) => {
  t.equal(expand('${HIDDEN:=x}.${A}'), '${HIDDEN:=x}.hello')
})

t.test('nesting past the limit is refused', async (t) => {
  t.throws(() => expand(`${'${U:='.repeat(5000)}${'}'.repeat(5000)}`), /nested more than/)
})

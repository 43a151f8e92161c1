import fc from 'fast-check'
import t from 'tap'
import { substitute, UNKNOWN } from '../../src/repo/flux/substitute.ts'
import { run } from '../support/process.ts'
import { needs, tool } from '../support/tools.ts'

const env = { A: 'hello', EMPTY: '', URL: 'a/b.c/d', UP: 'ABC' }
const expand = (text) => substitute(text, (name) => (name === 'HIDDEN' ? UNKNOWN : (env[name] ?? '')))

const EXPRESSIONS = `
  \${A} $A $\${A} $$A $$$ a$ \${UNSET} \${UNSET:=d} \${EMPTY:=d} \${EMPTY=d} \${EMPTY:-d} \${A:-d} \${UNSET:=\${A}x}
  \${A:+y} \${UNSET:?y} \${A:1} \${A:1:2} \${A:9} \${A:1:99} \${A:x} \${#A} \${A^} \${A^^} \${UP,} \${UP,,}
  \${A/l/x} \${A//l/x} \${A/l/} \${A/#h/x} \${A/%o/x} \${A/#e/x} \${URL//\\//-} \${URL/./-}
  \${A#h*l} \${A##h*l} \${A%l*} \${A%%l*} \${A#?} \${A#x} \${UNSET:=a:b/c}
  \${UNSET:=a$$b} \${A#[a-h]} \${A%[a-z]} \${A#*} \${A/#h/}`
  .trim()
  .split(/\s+/)

t.test('a long value is gone through once, and cannot be multiplied', async (t) => {
  const long = (text) => substitute(text, () => 'a'.repeat(100_000))
  t.same([long('${A##*b}').length, long('${A%a*}').length], [100_000, 99_999])
  for (const text of ['${A}'.repeat(10_000), '${A//a/${A}}', `\${A#${'*a'.repeat(1000)}}`])
    t.throws(() => long(text), /more than the limit of 4194304 characters/)
})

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
  for (const input of ['${A/l}', '${A#}', '${A', '${a.b}', '${UNSET-d}']) {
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

t.test('an unknown operand makes the result unknown only where it is used', async (t) => {
  t.equal(expand('${A/l/${HIDDEN}} ${A:=${HIDDEN}} ${EMPTY:=${HIDDEN}}'), '${A/l/${HIDDEN}} hello ${EMPTY:=${HIDDEN}}')
})

t.test('generated expressions give what flux envsubst gives, or fail as they do there', needs('flux'), async (t) => {
  const words = (text) => fc.constantFrom(...text.split(' '))
  const joined = (part, maxLength) => fc.array(part, { maxLength }).map((parts) => parts.join(''))
  const piece = words('h l o e a . 1 2 -2 * ? [a-h] [^h] [h-a] [ ] \\ \\/ \\\\ / / : $ $$ } ${A} ${EMPTY} ${UP,,}')
  const operator = words(':= :- :+ :? = - : : / / // /# /% # ## % %% ^ ^^ , ,, ,^')
  const expression = fc
    .tuple(words('x $ $$ \\ é'), words('A A URL UP EMPTY UNSET #A'), operator, joined(piece, 3), words('x $ }'))
    .map(([before, ...rest]) => `${before}\${${rest.slice(0, 3).join('')}}${rest[3]}`)
  const numRuns = Number(process.env.SUBSTITUTIONS ?? 1000)
  const [accepted, refused] = [[], []]
  for (const text of fc.sample(expression, { seed: 1, numRuns })) {
    try {
      accepted.push([text, expand(text)])
    } catch {
      refused.push(text)
    }
  }
  // Flux reads line by line, and stops at the first fault.
  const real = (lines) => run(tool('flux'), ['envsubst'], { input: `${lines.join('\n')}\n`, env })
  const { stdout, stderr } = await real(accepted.map(([text]) => text))
  const lines = stdout.split('\n')
  t.equal(stderr, '')
  t.ok(accepted.length > numRuns / 4)
  t.strictSame(accepted.filter(([, ours], i) => ours !== lines[i]).slice(0, 5), [])
  for (const text of refused.slice(0, numRuns / 100)) t.not((await real([text])).status, 0, text)
})

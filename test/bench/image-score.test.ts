import t from 'tap'
import { MIRROR, scoreRenders } from '../../bench/image-score.ts'

const render = (image, more = '') => `kind: Pod\nspec:\n  containers:\n    - image: ${image}\n${more}`
const score = (after, before = render('redis:7'), again = before) =>
  scoreRenders(before, again, after, (image) => `${MIRROR}/${image}`)
const MOVED = `${MIRROR}/docker.io/library/redis:7`

t.test('the benchmark takes only the exact mirror name for a move', async (t) => {
  t.same(score(render(MOVED)).moved, ['docker.io/library/redis'])
  for (const wrong of [`${MIRROR}/docker.io/redis:7`, `docker.io/${MOVED}`, MOVED.replace(':7', ':8'), 'other:7']) {
    const { moved, corrupted } = score(render(wrong))
    t.ok(moved.length === 0 && corrupted.length > 0, wrong)
  }
})

t.test('the benchmark takes one mention that stays for a miss', async (t) => {
  const flag = '      args: [--helper-image=redis:7]\n'
  t.same(score(render(MOVED, flag), render('redis:7', flag)).missed, ['docker.io/library/redis'])
})

t.test('the benchmark reports other changes, but not lines that are random', async (t) => {
  const lines = (key, port) => `      key: ${key}\n      port: ${port}\n`
  const { otherChanges } = score(
    render(MOVED, lines('c', 2)),
    render('redis:7', lines('a', 1)),
    render('redis:7', lines('b', 1)),
  )
  t.same(otherChanges, ['- port: 1', '+ port: 2'])
})

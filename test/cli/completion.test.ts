import t from 'tap'
import { MAIN, runCli } from '../support/cli.ts'
import { run, succeeded } from '../support/process.ts'

t.test('commands, flags and choices are completed, and anything else is left to file names', async (t) => {
  const cases = [
    [['comp'], 'completion :4'],
    [['mirror', 's'], 'save :4'],
    [['check', '--str'], '--strict :4'],
    [['check', '-o', 'j'], 'json junit :4'],
    [['check', '-p', ''], ':0'],
    [['check', 'app'], ':0'],
  ]
  for (const [words, expected] of cases) {
    const lines = succeeded(await runCli(['complete', '--', ...words]))
    t.equal(lines.match(/^\S+/gm).join(' '), expected, words.join(' '))
  }
})

t.test('the script works in bash', async (t) => {
  const session = `valuesguard() { "$NODE" "$MAIN" "$@"; }
    source <(valuesguard completion bash)
    complete -p valuesguard
    # The bash-completion package has this function, which splits the line.
    _get_comp_words_by_ref() { words=(valuesguard check --str); cur=--str; }
    __valuesguard_complete
    echo "\${COMPREPLY[@]}"`
  const { stdout } = await run('bash', ['-c', session], { env: { NODE: process.execPath, MAIN } })
  t.equal(stdout, 'complete -o default -F __valuesguard_complete valuesguard\n--strict\n')
})

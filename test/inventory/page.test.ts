// The page in a real browser. With VALUESGUARD_SCREENSHOTS set to a folder, it also leaves pictures there.
import { existsSync } from 'node:fs'
import { delimiter, join } from 'node:path'
import { pathToFileURL } from 'node:url'
import { chromium } from 'playwright-core'
import t from 'tap'
import { historyPage } from '../../src/cli/output/history-page/page.ts'
import { HOSTILE } from './fixtures.ts'
import { NOW, sampleHistories } from './sample.ts'

const executablePath =
  process.env.CHROMIUM ??
  (process.env.PATH ?? '')
    .split(delimiter)
    .flatMap((folder) => ['chromium', 'chromium-browser'].map((name) => join(folder, name)))
    .find((path) => existsSync(path))
const skip = executablePath ? false : 'chromium not found. Put it on PATH, or name it in CHROMIUM.'
if (skip) console.error(`\n!!! SKIPPING TESTS: ${skip}\n`)

const args = ['--disable-gpu', '--disable-quic', '--disable-background-networking', '--disable-component-update']
const browser = skip ? undefined : await chromium.launch({ executablePath, args, timeout: 120_000 })
t.teardown(() => browser?.close())

/** Opens the page from a file, as its reader would. */
async function open(t, releases, { warnings = [], colorScheme = 'light' } = {}) {
  const folder = t.testdir({ 'page.html': historyPage({ releases, warnings, namespace: undefined, now: NOW }) })
  const page = await browser.newPage({ viewport: { width: 1280, height: 800 }, colorScheme })
  t.teardown(() => page.close())
  const [requests, complaints] = [[], []]
  page.on('request', (request) => requests.push(request.url()))
  page.on('console', (message) => complaints.push(message.text()))
  await page.goto(pathToFileURL(join(folder, 'page.html')).href)
  return { page, requests, complaints }
}

function luminance(colour) {
  const [r, g, b] = colour.match(/\d+/g).map((part) => ((part / 255 + 0.055) / 1.055) ** 2.4)
  return 0.2126 * r + 0.7152 * g + 0.0722 * b + 0.05
}

for (const colorScheme of ['light', 'dark']) {
  await t.test(`fifty releases are legible in the ${colorScheme} scheme`, { skip }, async (t) => {
    const { page, requests, complaints } = await open(t, sampleHistories(), { colorScheme })
    t.equal(await page.locator('summary').count(), 50)
    t.equal(requests.length, 1, 'only the file itself is loaded')
    t.same(complaints, [], 'the policy blocks nothing of ours')
    t.ok(await page.locator('html').evaluate((html) => html.scrollWidth <= html.clientWidth), 'nothing overflows')

    const background = await page.locator('body').evaluate((body) => getComputedStyle(body).backgroundColor)
    t.equal(luminance(background) > 0.5, colorScheme === 'light')
    const labels = await page.locator('.bar text').evaluateAll((texts) =>
      texts.map((text) => ({
        fits: text.getBBox().x + text.getBBox().width <= text.previousSibling.getBBox().width,
        colours: [text, text.previousSibling].map((element) => getComputedStyle(element).fill),
      })),
    )
    t.ok(labels.length > 100 && labels.every(({ fits }) => fits), 'every label fits its bar')
    const contrasts = labels.map(({ colours }) => colours.map(luminance)).map(([a, b]) => Math.max(a / b, b / a))
    t.ok(Math.min(...contrasts) >= 4.5, 'and stands out from it')

    const folder = process.env.VALUESGUARD_SCREENSHOTS
    if (!folder) return
    await page.screenshot({ path: join(folder, `${colorScheme}.png`) })
    await page.locator('summary').nth(3).click()
    await page.screenshot({ path: join(folder, `${colorScheme}-whole.png`), fullPage: true })
  })
}

await t.test('a bar is as long as its version ran, and a row opens to its revisions', { skip }, async (t) => {
  const [release] = sampleHistories()
  const revisions = [
    ['1.0.0', 100, 'superseded'],
    ['9.0.0', 80, 'failed'],
    ['1.1.0', 70, 'superseded'],
    ['1.1.0', 40, 'superseded'],
    ['1.0.0', 10, 'deployed'],
  ].map(([version, daysAgo, status], i) => {
    const time = new Date(NOW - daysAgo * 86_400_000).toISOString()
    return { ...release.revisions[0], revision: i + 1, version, status, time }
  })
  const { page } = await open(t, [{ ...release, revisions }])
  const bars = await page
    .locator('summary .bar')
    .evaluateAll((bars) => bars.map((bar) => [bar.classList[1], bar.width.baseVal.value]))
  t.same(
    bars.map(([step, width]) => [step, Math.round((width / bars[2][1]) * 10)]),
    [
      ['other', 30],
      ['minor', 60],
      ['back', 10],
    ],
  )
  t.equal(await page.locator('summary .failure').count(), 1)
  t.equal(await page.locator('summary .revision').count(), 1)
  t.notOk(await page.locator('table').isVisible())
  await page.locator('summary').press('Enter')
  t.same(await page.locator('td:nth-child(4)').allInnerTexts(), ['1.0.0', '1.1.0', '1.1.0', '9.0.0', '1.0.0'])
})

await t.test('hostile names and messages stay text', { skip }, async (t) => {
  const [release] = sampleHistories()
  const fill = (...keys) => Object.fromEntries(keys.map((key) => [key, HOSTILE]))
  const revision = {
    ...release.revisions[0],
    ...fill('status', 'chart', 'version', 'appVersion', 'description'),
    changes: [{ path: HOSTILE, change: 'added' }],
  }
  const hostile = {
    ...release,
    ...fill('name', 'namespace', 'cluster', 'chart'),
    owner: fill('kind', 'namespace', 'name'),
    revisions: [revision],
  }
  const { page, requests, complaints } = await open(t, [hostile], { warnings: [HOSTILE] })
  const shown = '"><script>document.title="ran"</script><img src=x onerror=alert(1)>\'&amp;\\u001b[2J\\u202e\\u000afake'
  t.equal(await page.locator('script, img, [onerror]').count(), 0)
  for (const place of ['summary span', '.warnings li', 'td:last-child']) t.equal(await page.textContent(place), shown)
  t.equal(await page.getAttribute('.timeline[role]', 'aria-label'), `Versions: ${shown}`)
  t.same([requests.length, complaints], [1, []])
  t.ok(await page.locator('html').evaluate((html) => html.scrollWidth <= html.clientWidth), 'nothing overflows')
})

await t.test('the policy would stop a script that got in', { skip }, async (t) => {
  const { page } = await open(t, [])
  await page.locator('body').evaluate((body) => {
    body.append(Object.assign(body.ownerDocument.createElement('script'), { text: 'document.title = "ran"' }))
  })
  t.equal(await page.title(), 'Release history')
  t.equal(await page.textContent('main p'), 'No releases found.')
})

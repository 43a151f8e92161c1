// Keeps what the team means its release to be, carries out steps, and holds the stored release to that.
import assert from 'node:assert/strict'
import { isDeepStrictEqual } from 'node:util'
import { recordText } from '../../src/engine/index.ts'
import { getAt, leavesOf } from '../../src/values/tree.ts'
import { ours } from '../webhook/fixtures.ts'
import { UNCHECKED } from './cluster.ts'
import { chartSource, SHAPES, valuesIn, valuesSource } from './manifests.ts'
import { edited, RULES } from './steps.ts'

const NAME = 'web'
const MIRROR = /^m[12]\.example\.com\//

export class Model {
  /** For each of the team's objects: its values, who has written each key, and whether a hand has laid out its text. */
  #team = new Map()
  /** For each policy, mirror and overlay: the specs that it has had, the present one last. */
  #specs = Object.fromEntries(Object.keys(RULES).map((name) => [name, []]))
  #rendered = {}
  #isCurrent = false
  #cluster
  #kind

  constructor(cluster, kind) {
    this.#cluster = cluster
    this.#kind = kind
  }

  async start() {
    if (this.#kind !== 'HelmRelease') return
    await this.publish()
    await this.fill({ values: {} })
  }

  /** Resolves with whether the release could be compared with a fresh admission. */
  async take(step) {
    const before = this.#values()
    await this[step.do](step)
    const lagging = step.lag || this.#team.size === 0
    const written = lagging ? 0 : await this.#cluster.readmit(this.#manifests()[0])

    for (const [kind, { values }] of this.#team) assertNothingLost(values, this.#stored(kind))
    const bringsDoubt = this.#isCurrent && ['break', 'deleteSource'].includes(step.do)
    const isUnderDoubt = this.#cluster.hasBrokenPolicy && ['set', 'revert'].includes(step.do)
    if (bringsDoubt || isUnderDoubt) assertNothingWithdrawn(before, this.#values())
    const losesChart = this.#isCurrent && step.do === 'delete' && step.to === 'HelmChart'
    if (losesChart && before.HelmChartConfig) {
      assertNothingWithdrawn({ HelmChartConfig: before.HelmChartConfig }, this.#values())
    }
    this.#isCurrent = !lagging && !this.#isSuspended() && !this.#isInDoubt() && this.#equalsFreshAdmission()
    if (this.#isCurrent && step.do === 'resume')
      assert.equal(written, 0, 'the resume stored values that are out of date')
    return this.#isCurrent
  }

  /** With every rule gone, only the team's manifest may be left. This check owes nothing to the engine. */
  async finish() {
    if (this.#kind === 'HelmRelease') await this.publish()
    for (const name of ['mirrored', 'extra', 'base', 'site']) await this.set({ name })
    if (this.#kind === 'HelmRelease') await this.fill({ values: {} })
    await this.resume()
    if (this.#team.size > 0) await this.#cluster.readmit(this.#manifests()[0])
    for (const manifest of this.#manifests()) this.#assertStoredAs(manifest, "the team's manifest, with no rule left")
  }

  async apply({ to, mode, values }) {
    const own = this.#team.get(to)
    const kept = Object.entries(own?.values ?? {}).filter(([key]) => !canDrop(own, key, mode))
    const wanted = { ...Object.fromEntries(kept), ...values }
    await this.#send(mode, SHAPES[to].build(NAME, wanted), wanted)
  }

  async reapply({ to, mode }) {
    if (this.#team.has(to)) await this.apply({ to, mode, values: this.#team.get(to).values })
  }

  /** As `kubectl edit`: the stored object goes back with one change, which the team makes in its manifest too. */
  async edit({ to, key, n }) {
    const own = this.#team.get(to)
    if (!own || (key !== 'replicas' && !(key in own.values))) return
    const stored = this.#stored(to)
    const found = valuesIn(stored)[key]
    const value = edited(key, found, n)
    if (isDeepStrictEqual(value, found)) return
    const values = { ...own.values, [key]: edited(key, own.values[key], n) }
    if (!(await this.#isAdmitted('replace', SHAPES[to].edit(stored, key, value), values))) return
    this.#team.set(to, { values, writers: { ...own.writers, [key]: 'several' }, byHand: true })
  }

  render() {
    if (this.#team.size === 0) return
    const { objects } = this.#cluster.admitAfresh(this.#manifests())
    for (const [kind, { values }] of this.#team) this.#rendered[kind] = { object: objects[kind], values }
  }

  async applyRendered({ to, mode }) {
    if (!this.#rendered[to]) return
    const { object, values } = this.#rendered[to]
    const own = this.#team.get(to)
    const fits = Object.keys(own?.values ?? {}).every((key) => key in values || canDrop(own, key, mode))
    await this.#send(fits ? mode : 'replace', object, values)
  }

  async delete({ to }) {
    if (!this.#team.has(to)) return
    await this.#cluster.remove(this.#stored(to))
    this.#team.delete(to)
  }

  async suspend() {
    if (this.#team.size > 0) await this.#cluster.patch(this.#stored(this.#kind), { spec: { suspend: true } })
  }

  async resume() {
    if (this.#isSuspended()) await this.#cluster.patch(this.#stored(this.#kind), { spec: { suspend: false } })
  }

  async deleteSource({ to }) {
    await this.#cluster.remove(to === 'ConfigMap' ? valuesSource(NAME, {}) : chartSource(NAME))
  }

  async publish() {
    await this.#isAdmitted('replace', chartSource(NAME))
  }

  async fill({ values }) {
    await this.#isAdmitted('replace', valuesSource(NAME, values))
  }

  /** With no spec, the object is deleted. */
  async set({ name, spec = undefined }) {
    const { kind } = RULES[name]
    const object =
      kind === 'ValuesOverlay'
        ? ours(kind, name, { release: { kind: this.#kind, name: NAME }, ...spec }, { namespace: 'default' })
        : ours(kind, name, spec, { labels: UNCHECKED })
    await (spec ? this.#cluster.send('replace', object) : this.#cluster.remove(object))
    this.#specs[name].push(spec)
  }

  async break({ name }) {
    await this.set({ name, spec: { ...this.#specs[name].at(-1), ...RULES[name].typo } })
    assert.ok(this.#cluster.hasBrokenPolicy)
  }

  async revert({ name }) {
    if (this.#specs[name].length < 2) return
    this.#specs[name].pop()
    await this.set({ name, spec: this.#specs[name].pop() })
  }

  async #send(mode, object, values) {
    const own = this.#team.get(object.kind)
    if (!(await this.#isAdmitted(mode, object, values))) return
    const writerOf = (key) => ((own?.writers[key] ?? mode) === mode ? mode : 'several')
    const writers = Object.fromEntries(Object.keys(values).map((key) => [key, writerOf(key)]))
    this.#team.set(object.kind, { values, writers })
  }

  /**
   * A write may be refused only if a fresh admission of its outcome would be, or for what that would add to another
   * object, which one write cannot change. No retry helps then, so none may be advised.
   */
  async #isAdmitted(mode, object, values = undefined) {
    try {
      await this.#cluster.send(mode, object)
      return true
    } catch (error) {
      if (!error.message.includes('denied the request')) throw error
      const others = this.#manifests().filter(({ kind }) => kind !== object.kind)
      const outcome = values ? [SHAPES[object.kind].build(NAME, values), ...others] : [...others, object]
      const { objects, allowed } = this.#cluster.admitAfresh(outcome)
      const needsOther = others.some(({ kind }) => !isDeepStrictEqual(valuesIn(objects[kind]), this.#values()[kind]))
      assert.ok(
        !allowed || (needsOther && !/retry/i.test(error.message)),
        `a sound write was refused: ${error.message}`,
      )
      return false
    }
  }

  /** False if a fresh admission would be refused, so that there is nothing to compare with. */
  #equalsFreshAdmission() {
    const { objects, allowed } = this.#cluster.admitAfresh(this.#manifests())
    if (allowed) for (const object of Object.values(objects)) this.#assertStoredAs(object, 'a fresh admission')
    return allowed
  }

  #assertStoredAs(expected, what) {
    const { byHand } = this.#team.get(expected.kind)
    const viewOf = (object) => {
      const { edits, made } = JSON.parse(recordText(object) ?? '{}')
      return { values: valuesIn(object), text: byHand ? undefined : object.spec.valuesContent, edits, made }
    }
    const [found, wanted] = [this.#stored(expected.kind), expected].map(viewOf)
    const part = Object.keys(found).find((key) => !isDeepStrictEqual(found[key], wanted[key]))
    if (!part) return
    const lines = [`stored ${beyond(found[part], wanted[part])}`, `wanted ${beyond(wanted[part], found[part])}`]
    assert.fail(`the ${expected.kind} differs from ${what} in its ${part}:\n  ${lines.join('\n  ')}`)
  }

  #isSuspended() {
    return this.#stored(this.#kind)?.spec.suspend === true
  }

  #isInDoubt() {
    const sources = this.#kind === 'HelmRelease' ? [chartSource(NAME), valuesSource(NAME, {})] : []
    // Without its HelmChart, a HelmChartConfig does not say which chart it is for.
    const chartIsUnknown = !this.#team.has(this.#kind)
    return this.#cluster.hasBrokenPolicy || chartIsUnknown || sources.some((source) => !this.#cluster.find(source))
  }

  /** The HelmChart comes before its HelmChartConfig. */
  #manifests() {
    return [...this.#team.keys()].sort().map((kind) => SHAPES[kind].build(NAME, this.#team.get(kind).values))
  }

  #stored(kind) {
    return this.#cluster.find(SHAPES[kind].build(NAME, {}))
  }

  #values() {
    return Object.fromEntries([...this.#team.keys()].map((kind) => [kind, valuesIn(this.#stored(kind))]))
  }
}

/** With or without a webhook, an apply leaves a key in place that some other kind of write has set. */
function canDrop({ writers }, key, mode) {
  return mode === 'replace' || mode === 'create' || writers[key] === mode
}

/** Each of the team's values is in the release, moved to a mirror at most once, or else in the record. */
function assertNothingLost(values, stored) {
  const { edits = [] } = JSON.parse(recordText(stored) ?? '{}')
  for (const { path, value } of leavesOf(values)) {
    const found = getAt(valuesIn(stored), path)
    const isThere = Array.isArray(value)
      ? value.every((item) => found?.some((one) => isDeepStrictEqual(one, item)))
      : (typeof found === 'string' ? found.replace(MIRROR, '') : found) === value
    const isRecorded = edits.some(({ at, was }) => was === value && at.join('.').endsWith(path.join('.')))
    assert.ok(isThere || isRecorded, `the ${stored.kind} lost ${path.join('.')}: it is ${JSON.stringify(found)}`)
  }
}

function assertNothingWithdrawn(before, after) {
  for (const { path, value } of leavesOf(before)) {
    const found = getAt(after, path)
    const staysMirrored = !MIRROR.test(value) || MIRROR.test(found)
    assert.ok(found !== undefined && staysMirrored, `doubt withdrew ${path.join('.')}`)
  }
}

/** As JSON. Of a list, only the items that the other lacks. */
function beyond(value, other) {
  const isNew = (item) => !other?.some((one) => isDeepStrictEqual(one, item))
  return JSON.stringify(Array.isArray(value) ? value.filter(isNew) : value)
}

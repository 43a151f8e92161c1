// A release as it is stored, for the rules that compare a value with what it was.
import type { Release } from '../adapters/model.ts'
import { releasesOf } from '../adapters/registry.ts'
import { foundObject, refOf, type KubeObject } from '../kube/object.ts'
import type { Context } from './model.ts'
import type { Stack } from './stack.ts'
import { specOf, valuesOf } from './subjects.ts'

/** Nothing while the object that starts Helm is not stored. */
export function storedValuesOf(release: Release, context: Context): Stack | undefined {
  const { stored } = context
  const base = stored && foundObject(stored.get(release.base))
  if (!base) return undefined
  const before = counterpartOf(release, releasesOf(base, stored))
  return before && valuesOf(before, context).stack
}

export function storedSpecOf(member: KubeObject, release: Release, context: Context): Stack | undefined {
  const before = context.stored && foundObject(context.stored.get(refOf(member)))
  return before && specOf(before, release, context.unknowns).stack
}

/** Helm knows a release by its name, and the parts of one object can change places or be renamed. */
function counterpartOf(release: Release, stored: readonly Release[]): Release | undefined {
  const samePatch = release.patched && stored.find(({ part }) => part === release.part)
  if (samePatch) return samePatch
  const lasting = stored.filter(({ transient }) => !transient)
  if (lasting.length < 2 && !release.sharesObject) return lasting[0]
  const sameChart = lasting.filter(({ chart }) => chart.name === release.chart.name)
  const sameName = sameChart.filter(({ releaseName }) => releaseName === release.releaseName)
  const candidates = [sameName, sameChart].find(({ length }) => length > 0)
  return (candidates ?? lasting).find(({ part }) => part === release.part) ?? candidates?.[0]
}

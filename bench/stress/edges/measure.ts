// A process of its own for one limit, so that it can be capped. Prints an `Outcome` for each side of the limit.
import assert from 'node:assert/strict'
import { mkdtempSync } from 'node:fs'
import { tmpdir } from 'node:os'
import { join } from 'node:path'
import { memoryMiB, ownAndChildrenCpuMilliseconds } from '../../usage.ts'
import { EDGES } from './list.ts'

export interface Outcome {
  refusal?: string | undefined
  cpuMs: number
  peakMiB: number
}

function cpuSoFar(): number {
  const { own, children } = ownAndChildrenCpuMilliseconds()
  return own + children
}

const edge = EDGES.find(({ name }) => name === process.argv[2])
assert.ok(edge)
for (const size of edge.sizes) {
  const before = cpuSoFar()
  const refusal = await edge.attempt(size, mkdtempSync(join(tmpdir(), 'edge-')))
  console.log(
    JSON.stringify({ refusal, cpuMs: cpuSoFar() - before, peakMiB: memoryMiB(process.pid) } satisfies Outcome),
  )
}

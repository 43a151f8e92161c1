// Runs `suggest` on objects in this process, and reads its output back as `-p` would.
import { deepStrictEqual } from 'node:assert'
import { reviewManifests } from '../../src/check/review-manifests.ts'
import { exceptionText, policyText, streamOf } from '../../src/cli/output/suggested-yaml.ts'
import { Diagnostics } from '../../src/io/diagnostics.ts'
import { parseResource } from '../../src/policy/parse.ts'
import { PolicySet } from '../../src/policy/policy-set.ts'
import { parseDocuments } from '../../src/repo/documents.ts'
import { manifestOf } from '../../src/repo/manifests.ts'
import { Repositories } from '../../src/repo/repositories.ts'
import { suggestExceptions } from '../../src/suggest/exceptions.ts'
import { suggestStarters } from '../../src/suggest/starters.ts'

export function reviewOf(objects) {
  const { documents } = parseDocuments(objects.map((one) => JSON.stringify(one)).join('\n---\n'), 'in.yaml')
  const manifests = documents.map((document) => manifestOf(document, []))
  const whole = (parsed, diagnostics = new Diagnostics()) =>
    reviewManifests(manifests, {
      diagnostics,
      repositories: new Repositories([]),
      policies: new PolicySet(parsed),
      now: Date.now(),
    })
  return { whole, review: async (parsed, diagnostics) => (await whole(parsed, diagnostics)).releases }
}

function readBack(texts) {
  const text = streamOf(['suggested'], texts)
  const { documents, broken } = parseDocuments(text, 'out.yaml')
  const parsed = documents.map(({ value }) => parseResource(value))
  deepStrictEqual([broken, parsed.filter(({ ok }) => !ok), parsed.length], [[], [], texts.length])
  return { text, parsed, specs: documents.map(({ value }) => value.spec) }
}

export async function starters(objects, depth = 3) {
  const diagnostics = new Diagnostics()
  const found = await suggestStarters(reviewOf(objects).review, depth, diagnostics)
  return { ...readBack(found.starters.map(policyText)), said: diagnostics.all.map(({ reason }) => reason) }
}

export async function exceptions(objects, policies) {
  const found = await suggestExceptions(reviewOf(objects).review, policies, [], new Diagnostics())
  return { ...found, ...readBack(found.exceptions.map((one) => exceptionText(one, '2999-01-01T00:00:00Z'))) }
}

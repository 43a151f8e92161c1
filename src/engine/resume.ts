// A suspended release is not re-admitted, so the write that resumes it must bring it up to date before Helm runs.
import { isRefusal } from './findings.ts'
import { isResume } from './inert.ts'
import type { Context, Finding, Mutation, Write } from './model.ts'
import { mutate } from './mutate.ts'
import { validate } from './validate.ts'

/** A resume is never refused: if validation would refuse our changes to it, it stays as it came. */
export function mutateOrResume(write: Write, context: Context): Mutation {
  if (!isResume(write)) return mutate(write, context)
  const { object } = write
  const mutation = mutate({ object, oldObject: object }, context)
  const { allowed, releases } = validate({ ...write, object: mutation.object }, context)
  if (allowed) return mutation
  return {
    object,
    releases: releases.map((one) => ({ ...one, findings: one.findings.filter(isRefusal).map(asWarning) })),
  }
}

function asWarning(finding: Finding): Finding {
  const message = `It resumes with its old values, because their update would be refused: ${finding.message}`
  return { ...finding, severity: 'warn', message }
}

// The engine. Everything here is pure: the webhook, the controller and the command line supply the objects and the time.
export { isInert } from './inert.ts'
export { describeFinding, describeRelease, refusalMessage, warningsOf } from './messages.ts'
export type * from './model.ts'
export { RULES } from './model.ts'
export { mutate } from './mutate.ts'
export { patchBetween, type PatchOperation } from './patch.ts'
export { inspect, preview } from './preview.ts'
export { authorOf, isRefusal } from './findings.ts'
export { RECORD_ANNOTATION, recordText } from './record.ts'
export { validate, validateOverlay, validateSource } from './validate.ts'
export { assuming } from './views.ts'

export { labelsOf } from './governance.ts'

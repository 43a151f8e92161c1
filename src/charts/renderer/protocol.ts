// What the controller and the renderer say to each other: one JSON job in an HTTP POST, and one JSON answer.
import type { ValueMap } from '../../values/value.ts'
import type { TemplateOptions } from '../helm.ts'
import type { LearnOptions } from '../learn/learn-chart.ts'

export const JOBS_PATH = '/jobs'
export const MAX_ARCHIVE_MIB = 20
/** Either way. It leaves room for the largest archive in base64, with values. */
export const MAX_MESSAGE_MIB = 32

export type Task =
  | { task: 'learn'; options: LearnOptions }
  | { task: 'shape'; options: TemplateOptions }
  | { task: 'images'; options: TemplateOptions; values: ValueMap }

/** `archive` is in base64. */
export type Job = Task & { archive: string }

export type Answer = { result: unknown } | { error: string }

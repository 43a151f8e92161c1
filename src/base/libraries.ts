// Loading these takes longer than checking a file, and most inputs need few of them.
// scripts/bundle/main.ts finds each library by the name `load`.
// eslint-disable-next-line no-restricted-imports -- loads code, and reads no input
import { createRequire } from 'node:module'
import { once } from './once.ts'

const load = createRequire(import.meta.url)

export const ajv = once(() => load('ajv') as typeof import('ajv'))
export const cel = once(() => load('@marcbachmann/cel-js') as typeof import('@marcbachmann/cel-js'))
export const re2js = once(() => load('re2js') as typeof import('re2js'))
export const levenshtein = once(() => load('fastest-levenshtein') as typeof import('fastest-levenshtein'))
export const tarHeader = once(() => load('tar/header') as typeof import('tar/header'))
export const tar = once(() => load('tar') as typeof import('tar'))
export const yaml = once(() => load('yaml') as typeof import('yaml'))
export const semver = once(() => load('semver') as typeof import('semver'))

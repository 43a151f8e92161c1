import { crdFiles, editorSchemaFiles } from './crds.ts'
import { deployFiles } from './generate-deploy.ts'

/** Each gives files by their path from the project's root. They run in order, so one may read what an earlier wrote. */
export const GENERATORS: readonly (() => Map<string, string>)[] = [crdFiles, editorSchemaFiles, deployFiles]

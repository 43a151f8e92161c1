// How the controller reaches charts: only at the origins that its admin allows.
import { ARTIFACT_ORIGINS } from '../../adapters/registry.ts'
import { ChartFetcher, readChartCredentials, type FetcherOptions } from '../../charts/fetch/fetcher.ts'
import { parseOrigins } from '../../charts/fetch/origins.ts'
import { hasStatus } from '../../cluster/api-error.ts'
import type { ClusterClient } from '../../cluster/client.ts'
import { SERVICE } from '../../kube/resources.ts'
import { textAt } from '../../values/fields.ts'

export interface FetchOptions {
  origins: readonly string[]
  /** Asked for each fetch, since a mounted Secret changes in place. */
  credentials: () => FetcherOptions['credentials']
}


/** Throws an InputError for a flag or a file that is wrong at the start. */
export function fetchOptionsOf(flags: { chartOrigins?: string; chartCredentials?: string }): FetchOptions {
  const { chartOrigins, chartCredentials: file } = flags
  const credentials: FetchOptions['credentials'] = () => (file === undefined ? undefined : readChartCredentials(file))
  credentials()
  return { origins: chartOrigins === undefined ? ARTIFACT_ORIGINS : parseOrigins(chartOrigins), credentials }
}

export function fetcherFor({ origins, credentials }: FetchOptions, client: ClusterClient): ChartFetcher {
  return new ChartFetcher({
    origins,
    credentials: credentials(),
    apiServer: client.apiServer,
    async serviceAddress(namespace, name, signal) {
      try {
        return textAt(await client.find(SERVICE, namespace, name, { signal }), 'spec', 'clusterIP')
      } catch (error) {
        // A pod that may not read the Service can resolve its name, unless it is on the host network.
        if (hasStatus(error, 403)) return undefined
        throw error
      }
    },
  })
}

import t from 'tap'
import { adapterOf } from '../../src/adapters/registry.ts'
import { healthOfJob, sinceWrite } from '../../src/controller/rollout/health.ts'

const healthOf = (apiVersion, kind, fields) => {
  const object = { apiVersion, kind, metadata: { name: 'web', namespace: 'apps', generation: 2 }, ...fields }
  return adapterOf(object).health(object)
}

t.test('Flux is believed only about the present generation', async (t) => {
  const state = (status, reason, observedGeneration, spec = {}) => {
    const conditions = [{ type: 'Ready', status, reason, observedGeneration }]
    return healthOf('helm.toolkit.fluxcd.io/v2', 'HelmRelease', { spec, status: { conditions } }).state
  }
  t.equal(state('True', 'UpgradeSucceeded', 2), 'healthy')
  t.equal(state('True', 'UpgradeSucceeded', 1), 'pending')
  t.equal(state('True', 'UpgradeSucceeded', undefined), 'pending')
  t.equal(state('False', 'UpgradeFailed', 1), 'pending')
  t.equal(state('False', 'RollbackSucceeded', 2), 'failing')
  t.equal(state('False', 'DependencyNotReady', 2), 'pending')
  t.equal(state('False', 'UpgradeFailed', 2, { suspend: true }), 'suspended')
})

t.test('Argo CD is believed only about the present sources', async (t) => {
  const source = (helm) => ({ repoURL: 'https://charts.example.com', chart: 'web', helm })
  const [present, old] = [source({ valuesObject: { on: false } }), source({ valuesObject: {} })]
  const state = (compared, sync, health, more = {}, spec = { source: present }) =>
    healthOf('argoproj.io/v1alpha1', 'Application', {
      spec,
      status: { sync: { status: sync, comparedTo: compared }, health: { status: health }, ...more },
    }).state
  const failed = (source) => ({ operationState: { phase: 'Failed', syncResult: { source } } })
  t.equal(state({ source: present }, 'Synced', 'Healthy'), 'healthy')
  t.equal(state({ source: old }, 'Synced', 'Healthy'), 'pending')
  t.equal(state({ source: present }, 'OutOfSync', 'Healthy'), 'pending')
  t.equal(state({ source: present }, 'OutOfSync', 'Degraded'), 'pending')
  t.equal(state({ source: present }, 'Synced', 'Degraded'), 'failing')
  t.equal(state({ source: present }, 'Unknown', 'Healthy', { conditions: [{ type: 'ComparisonError' }] }), 'failing')
  t.equal(state({ source: present }, 'OutOfSync', 'Healthy', failed(present)), 'failing')
  t.equal(state({ source: present }, 'OutOfSync', 'Healthy', failed(old)), 'pending')
  const spelt = { sources: [source({ valuesObject: { on: false, gone: null }, skipCrds: false, parameters: [] })] }
  t.equal(state({ source: { repoURL: '' }, sources: [present] }, 'Synced', 'Healthy', {}, spelt), 'healthy')

  const hydrating = (drySource, hydratedSHA) => ({
    sync: { status: 'Synced', revision: 'new' },
    sourceHydrator: { currentOperation: { phase: 'Hydrated', hydratedSHA, sourceHydrator: { drySource } } },
  })
  const hydrated = (...args) => state({}, '', 'Healthy', hydrating(...args), { sourceHydrator: { drySource: present } })
  t.same(
    [hydrated(present, 'new'), hydrated(old, 'new'), hydrated(present, 'newer')],
    ['healthy', 'pending', 'pending'],
  )
})

t.test('k3s leaves it to the Job, and Rancher has one word', async (t) => {
  const chart = (status) => healthOf('helm.cattle.io/v1', 'HelmChart', { status })
  t.same(chart({ jobName: 'helm-install-web' }), { state: 'pending', job: 'helm-install-web' })
  t.same(chart({ jobName: 'helm-install-web', conditions: [{ type: 'Failed', status: 'True' }] }), { state: 'failing' })
  const project = (status) => healthOf('helm.cattle.io/v1alpha1', 'ProjectHelmChart', { status: { status } }).state
  t.same(['Deployed', 'WaitingForDashboardValues', 'UnableToParseValues'].map(project), [
    'healthy',
    'pending',
    'failing',
  ])
})

t.test('a Job from before our write says nothing of it', async (t) => {
  const now = Date.now()
  const job = (creationTimestamp) => ({
    apiVersion: 'batch/v1',
    kind: 'Job',
    metadata: { name: 'job', namespace: 'apps', creationTimestamp },
    status: { succeeded: 1 },
  })
  const at = (ms) => new Date(ms).toISOString()
  t.equal(healthOfJob(job(at(now - 60_000))).state, 'healthy')
  t.same(
    [now - 60_000, now].map((made) => sinceWrite(healthOfJob(job(at(made))), now).state),
    ['pending', 'healthy'],
  )
})

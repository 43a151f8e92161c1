// Valid pods that meet the restricted Pod Security level, and then stray from it in a few fields.
import { withValue } from '../../src/values/tree.ts'
import type { Random } from './random.ts'

const PROFILES = [
  { type: 'RuntimeDefault' },
  { type: 'Unconfined' },
  { type: 'Localhost', localhostProfile: 'p' },
  null,
]
const FLAGS = [true, false, null]
const words = (text) => text.split(/\s+/)
const CAPABILITIES = words(`AUDIT_WRITE CHOWN DAC_OVERRIDE FOWNER FSETID KILL MKNOD NET_BIND_SERVICE SETFCAP SETGID
  SETPCAP SETUID SYS_CHROOT NET_RAW NET_ADMIN SYS_ADMIN ALL chown CAP_CHOWN`)
const SYSCTLS = words(`kernel.shm_rmid_forced net.ipv4.ip_local_port_range net.ipv4.ip_local_reserved_ports
  net.ipv4.ip_unprivileged_port_start net.ipv4.ping_group_range net.ipv4.tcp_fin_timeout net.ipv4.tcp_keepalive_intvl
  net.ipv4.tcp_keepalive_probes net.ipv4.tcp_keepalive_time net.ipv4.tcp_rmem net.ipv4.tcp_wmem net.ipv4.tcp_syncookies
  net/ipv4/tcp_syncookies net.core.somaxconn kernel.msgmax net.ipv4.tcp_notsent_lowat net.ipv4.tcp_slow_start_after_idle`)
const SELINUX_TYPES = ['', ...words('container_t container_init_t container_kvm_t container_engine_t spc_t')]
const CLAIM = { accessModes: ['ReadWriteOnce'], resources: { requests: { storage: '1Gi' } } }
const VOLUMES = [
  {},
  { hostPath: null },
  { hostPath: { path: '/' } },
  { emptyDir: {} },
  { emptyDir: {}, nfs: null },
  { configMap: { name: 'a' } },
  { secret: { secretName: 'a' } },
  { csi: { driver: 'a.example.com' } },
  { downwardAPI: {} },
  { projected: { sources: [] } },
  { persistentVolumeClaim: { claimName: 'a' } },
  { ephemeral: { volumeClaimTemplate: { spec: CLAIM } } },
  { image: { reference: 'a:1' } },
  { nfs: { server: 'a', path: '/' } },
  { gitRepo: { repository: 'a' } },
  { flexVolume: { driver: 'a/b' } },
  { iscsi: { targetPortal: 'a', iqn: 'iqn.2001-04.com.example:a', lun: 0 } },
]

type Change = [path: (string | number)[], value: unknown]

function changeOf(random: Random, containers: readonly (string | number)[][]): Change[] {
  const container = random.pick(containers)
  const own = [...container, 'securityContext']
  const either = random.oneIn(2) ? own : ['spec', 'securityContext']
  const handler = () => ({ [random.pick(['httpGet', 'tcpSocket'])]: { port: 80, host: random.pick(['', null, 'a']) } })
  const main = ['spec', 'containers', 0]
  const capabilities = () => random.some(0, 3, () => random.pick(CAPABILITIES))
  const privileged = random.pick(FLAGS)
  const port = 1 + random.below(60_000)
  return random.pick<Change[]>([
    [[['spec', random.pick(['hostNetwork', 'hostPID', 'hostIPC'])], random.pick(FLAGS)]],
    [
      [['spec', 'hostUsers'], false],
      [[...own, 'procMount'], random.pick(['Default', 'Unmasked', null])],
    ],
    [
      [['spec', 'hostUsers'], false],
      [[...either, 'runAsUser'], 0],
    ],
    [
      [[...own, 'privileged'], privileged],
      [[...own, 'allowPrivilegeEscalation'], privileged],
    ],
    [[[...own, 'allowPrivilegeEscalation'], random.pick(FLAGS)]],
    [[[...own, 'capabilities', 'add'], capabilities()]],
    [[[...own, 'capabilities', 'add'], [random.pick(CAPABILITIES)]]],
    [[[...own, 'capabilities', 'drop'], random.pick([null, [], ['all'], ['KILL', 'ALL'], ['NET_RAW']])]],
    [[[...either, 'runAsNonRoot'], random.pick(FLAGS)]],
    [[[...either, 'runAsUser'], random.pick([0, 1000, null])]],
    [[[...either, 'seccompProfile'], random.pick(PROFILES)]],
    [[[...either, 'appArmorProfile'], random.pick(PROFILES)]],
    [[[...either, 'seLinuxOptions'], { type: random.pick(SELINUX_TYPES) }]],
    [[[...either, 'seLinuxOptions'], { [random.pick(['user', 'role', 'level'])]: random.pick(['', 's0']) }]],
    [[either, random.pick([null, {}])]],
    [
      [['spec', 'hostNetwork'], true],
      [['spec', 'securityContext', 'windowsOptions'], { hostProcess: random.pick(FLAGS) }],
    ],
    [[['spec', 'securityContext', 'sysctls'], [{ name: random.pick(SYSCTLS), value: '1' }]]],
    [[['spec', 'volumes'], random.some(1, 2, (i) => ({ name: `v${i}`, ...random.pick(VOLUMES) }))]],
    [[[...container, 'ports'], [{ containerPort: port, hostPort: random.pick([0, null, port]) }]]],
    [[[...main, random.pick(['livenessProbe', 'readinessProbe', 'startupProbe'])], handler()]],
    [[[...main, 'lifecycle', random.pick(['postStart', 'preStop'])], handler()]],
    [[['spec', 'os'], { name: 'linux' }]],
    [[['metadata', 'annotations'], { 'seccomp.security.alpha.kubernetes.io/pod': 'runtime/default' }]],
    [
      [
        ['metadata', 'annotations'],
        {
          'container.apparmor.security.beta.kubernetes.io/c0': random.pick([
            '',
            'runtime/default',
            'localhost/p',
            'unconfined',
          ]),
        },
      ],
    ],
  ])
}

export function generatePod(random: Random) {
  // A pod for Windows may not have most of the fields that the restricted level asks of others.
  const windows = random.oneIn(12)
  const shared = () => ({ runAsNonRoot: true, ...(!windows && { seccompProfile: { type: 'RuntimeDefault' } }) })
  const inPod = random.oneIn(2)
  const container = (name) => ({
    name,
    image: 'a:1',
    securityContext: {
      ...(!windows && { allowPrivilegeEscalation: false, capabilities: { drop: ['ALL'] } }),
      ...(!inPod && shared()),
    },
  })
  const spec = {
    containers: random.some(1, 2, (i) => container(`c${i}`)),
    initContainers: random.some(0, 1, (i) => container(`i${i}`)),
    ...(inPod && { securityContext: shared() }),
    ...(windows && { os: { name: 'windows' } }),
  }
  const containers = ['containers', 'initContainers'].flatMap((list) => spec[list].map((_, i) => ['spec', list, i]))
  return random
    .some(0, 3, () => changeOf(random, containers))
    .flat()
    .reduce((pod, [path, value]) => withValue(pod, path, value), {
      apiVersion: 'v1',
      kind: 'Pod',
      metadata: { name: 'a' },
      spec,
    })
}

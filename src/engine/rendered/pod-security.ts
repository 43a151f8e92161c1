// The Pod Security Standards of Kubernetes 1.34: https://kubernetes.io/docs/concepts/security/pod-security-standards/
// Each control lists what a field may hold, so a value of the wrong type never passes.
import type { PodSecurityLevel } from '../../policy/model.ts'
import { isMap, type Value } from '../../values/value.ts'
import { Field, type Pod } from './workload.ts'

export interface Offence {
  control: string
  field: string
  /** Completes a sentence that starts with the field. */
  demand: string
}

type Control = (pod: Pod) => Omit<Offence, 'control'>[]

const CAPABILITIES = `AUDIT_WRITE CHOWN DAC_OVERRIDE FOWNER FSETID KILL MKNOD NET_BIND_SERVICE SETFCAP SETGID SETPCAP
  SETUID SYS_CHROOT`.split(/\s+/)
const SYSCTLS = [
  'kernel.shm_rmid_forced',
  ...`ip_local_port_range ip_local_reserved_ports ip_unprivileged_port_start ping_group_range tcp_fin_timeout
    tcp_keepalive_intvl tcp_keepalive_probes tcp_keepalive_time tcp_rmem tcp_syncookies tcp_wmem`
    .split(/\s+/)
    .map((name) => `net.ipv4.${name}`),
]
const SELINUX_TYPES = ['', 'container_t', 'container_init_t', 'container_kvm_t', 'container_engine_t']
const VOLUME_KEYS =
  'name configMap csi downwardAPI emptyDir ephemeral image persistentVolumeClaim projected secret'.split(' ')
const PROFILE_TYPES = ['RuntimeDefault', 'Localhost']
const CONFINED = 'must be RuntimeDefault or Localhost'
const UNSET = 'must not be set'
const APPARMOR_ANNOTATION = 'container.apparmor.security.beta.kubernetes.io/'
const HANDLERS = [
  ['livenessProbe'],
  ['readinessProbe'],
  ['startupProbe'],
  ['lifecycle', 'postStart'],
  ['lifecycle', 'preStop'],
]

const offences = (fields: readonly Field[], demand: string): ReturnType<Control> =>
  fields.map(({ path }) => ({ field: path, demand }))

const isAmong = (allowed: readonly Value[], { value }: Field): boolean => value !== undefined && allowed.includes(value)

/** The fields that are set to anything else. */
const unlessAmong = (allowed: readonly Value[], fields: readonly Field[], demand: string): ReturnType<Control> =>
  offences(
    fields.filter((field) => field.isSet && !isAmong(allowed, field)),
    demand,
  )

const offUnlessFalse = (fields: readonly Field[]): ReturnType<Control> =>
  unlessAmong([false], fields, 'must not be true')

const inContainers = ({ containers }: Pod, ...keys: string[]): Field[] =>
  containers.map((container) => container.at('securityContext', ...keys))

const inPodAndContainers = (pod: Pod, ...keys: string[]): Field[] => [
  pod.spec.at('securityContext', ...keys),
  ...inContainers(pod, ...keys),
]

const keysOf = ({ value }: Field): string[] => (isMap(value) ? Object.keys(value) : [])

function unconfined(pod: Pod, profile: string): ReturnType<Control> {
  const types = inPodAndContainers(pod, profile).flatMap((field) => (field.isSet ? field.at('type') : []))
  return offences(
    types.filter((type) => !isAmong(PROFILE_TYPES, type)),
    CONFINED,
  )
}

function addedBeyond(allowed: readonly string[], pod: Pod, demand: string): ReturnType<Control> {
  const lists = inContainers(pod, 'capabilities', 'add')
  return offences(
    lists.filter((list) => list.items().some((item) => !isAmong(allowed, item))),
    demand,
  )
}

/** The containers' fields that are absent, where the pod does not set one for all. */
function unsetThroughout(pod: Pod, ...keys: string[]): Field[] {
  return pod.spec.at('securityContext', ...keys).isSet ? [] : inContainers(pod, ...keys).filter(({ isSet }) => !isSet)
}

const onLinux =
  (control: Control): Control =>
  (pod) =>
    pod.spec.at('os', 'name').value === 'windows' ? [] : control(pod)

const BASELINE = {
  hostProcess: (pod) => offUnlessFalse(inPodAndContainers(pod, 'windowsOptions', 'hostProcess')),
  hostNamespaces: ({ spec }) => offUnlessFalse(['hostNetwork', 'hostPID', 'hostIPC'].map((key) => spec.at(key))),
  privileged: (pod) => offUnlessFalse(inContainers(pod, 'privileged')),
  capabilities: (pod) => addedBeyond(CAPABILITIES, pod, "may hold only a container's default capabilities"),
  hostPath: ({ spec }) =>
    unlessAmong(
      [],
      spec
        .at('volumes')
        .items()
        .map((volume) => volume.at('hostPath')),
      UNSET,
    ),
  hostPorts({ spec, containers }) {
    const ports = containers.flatMap((container) => container.at('ports').items())
    // On the host's network, the API server makes every container port a host port.
    if (spec.at('hostNetwork').value === true) return offences(ports, "is a host port, on the host's network")
    return unlessAmong(
      [0],
      ports.map((port) => port.at('hostPort')),
      UNSET,
    )
  },
  probeHosts({ containers }) {
    const handlers = containers.flatMap((container) => HANDLERS.map((keys) => container.at(...keys)))
    const hosts = handlers.flatMap((one) => (one.isSet ? [one.at('httpGet', 'host'), one.at('tcpSocket', 'host')] : []))
    return unlessAmong([''], hosts, UNSET)
  },
  appArmor(pod) {
    const annotations = pod.metadata.at('annotations')
    const loose = keysOf(annotations)
      .filter((key) => key.startsWith(APPARMOR_ANNOTATION))
      .map((key) => annotations.at(key))
      .filter(({ value }) => typeof value !== 'string' || !value.startsWith('localhost/'))
    return [
      ...unconfined(pod, 'appArmorProfile'),
      ...unlessAmong(['', 'runtime/default'], loose, 'must be runtime/default or localhost/…'),
    ]
  },
  seLinux: (pod) => [
    ...unlessAmong(
      SELINUX_TYPES,
      inPodAndContainers(pod, 'seLinuxOptions', 'type'),
      'must be a standard container type',
    ),
    ...['user', 'role'].flatMap((key) => unlessAmong([''], inPodAndContainers(pod, 'seLinuxOptions', key), UNSET)),
  ],
  procMount: (pod) => unlessAmong(['Default'], inContainers(pod, 'procMount'), 'must be Default'),
  seccomp: (pod) => unconfined(pod, 'seccompProfile'),
  sysctls({ spec }) {
    const list = spec.at('securityContext', 'sysctls')
    const isSafe = list.items().every((sysctl) => isAmong(SYSCTLS, sysctl.at('name')))
    return offences(isSafe ? [] : [list], 'may name only safe sysctls')
  },
} satisfies Record<string, Control>

const RESTRICTED = {
  ...BASELINE,
  volumeTypes({ spec }) {
    // A volume with no source becomes an emptyDir. The baseline reports a hostPath.
    const sources = spec
      .at('volumes')
      .items()
      .flatMap((volume) =>
        keysOf(volume).flatMap((key) => (key === 'hostPath' || VOLUME_KEYS.includes(key) ? [] : volume.at(key))),
      )
    return unlessAmong([], sources, 'is not an allowed type of volume')
  },
  privilegeEscalation: onLinux((pod) =>
    offences(
      inContainers(pod, 'allowPrivilegeEscalation').filter(({ value }) => value !== false),
      'must be false',
    ),
  ),
  runAsNonRoot: (pod) => [
    ...unlessAmong([true], inPodAndContainers(pod, 'runAsNonRoot'), 'must be true'),
    ...offences(unsetThroughout(pod, 'runAsNonRoot'), 'must be true, here or for the pod'),
  ],
  runAsUser: (pod) =>
    offences(
      inPodAndContainers(pod, 'runAsUser').filter(({ value }) => value === 0 || value === '0'),
      'must not be 0',
    ),
  seccompRequired: onLinux((pod) =>
    offences(
      unsetThroughout(pod, 'seccompProfile').map((field) => field.at('type')),
      `${CONFINED}, here or for the pod`,
    ),
  ),
  capabilities: (pod) => addedBeyond(['NET_BIND_SERVICE'], pod, 'may hold only NET_BIND_SERVICE'),
  dropCapabilities: onLinux((pod) => {
    const lists = inContainers(pod, 'capabilities', 'drop')
    return offences(
      lists.filter((list) => !list.items().some(({ value }) => value === 'ALL')),
      'must hold ALL',
    )
  }),
} satisfies Record<string, Control>

export function offencesOf(pod: Pod, level: PodSecurityLevel): Offence[] {
  return Object.entries<Control>(level === 'baseline' ? BASELINE : RESTRICTED).flatMap(([control, find]) =>
    find(pod).map((offence) => ({ control, ...offence })),
  )
}

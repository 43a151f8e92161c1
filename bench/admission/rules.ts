// The same 20 rules in CEL and in Rego.
import { LOCKED_KEY, type Rule } from './policies.ts'

const SWITCHES = [LOCKED_KEY, 'hostPID', 'hostIPC', 'rbac.clusterAdmin', 'securityContext.privileged']
const MAIN = 'controllers.app0.containers.main'

const at = (path: string, rule: string, broken: string): Rule => ({
  path,
  rule,
  broken: `self := values.${path}; ${broken}`,
})

export const RULES: readonly Rule[] = [
  ...SWITCHES.map((path) => ({
    rule: `!values.?${path.replaceAll('.', '.?')}.orValue(false)`,
    broken: `values.${path}`,
  })),
  {
    rule: '!values.?ingress.?enabled.orValue(false) || has(values.ingress.hosts)',
    broken: 'values.ingress.enabled; not values.ingress.hosts',
  },
  { rule: 'size(values.controllers) <= 500', broken: 'count(values.controllers) > 500' },
  { path: 'controllers.*.replicas', rule: 'self <= 5', broken: 'values.controllers[_].replicas > 5' },
  at(
    'ingress.hosts',
    "self.all(host, host.endsWith('.example.com'))",
    'some host in self; not endswith(host, ".example.com")',
  ),
  at('service.port', 'self in [80, 443, 8080]', 'not self in {80, 443, 8080}'),
  at('service', "self.?type.orValue('ClusterIP') != 'LoadBalancer'", 'self.type == "LoadBalancer"'),
  at('persistence.size', "quantity(self).isLessThan(quantity('100Gi'))", 'units.parse(self) >= units.parse("100Gi")'),
  at('priorityClassName', "!self.startsWith('system-')", 'startswith(self, "system-")'),
  at(`${MAIN}.image.repository`, "self.startsWith('ghcr.io/acme/')", 'not startswith(self, "ghcr.io/acme/")'),
  at(
    `${MAIN}.image.tag`,
    "self.matches('^[0-9]+[.][0-9]+[.][0-9]+$')",
    'not regex.match(`^[0-9]+[.][0-9]+[.][0-9]+$`, self)',
  ),
  at(
    `${MAIN}.resources.limits.memory`,
    "quantity(self).compareTo(quantity('4Gi')) <= 0",
    'units.parse(self) > units.parse("4Gi")',
  ),
  at(
    `${MAIN}.resources`,
    'has(self.requests) && has(self.limits)',
    'count({"requests", "limits"} - object.keys(self)) > 0',
  ),
  at(`${MAIN}.args`, "!self.exists(arg, arg.contains('debug'))", 'some arg in self; contains(arg, "debug")'),
  at(`${MAIN}.env`, "!('LD_PRELOAD' in self)", 'self.LD_PRELOAD'),
  at(`${MAIN}.probes.liveness`, '!self.enabled || self.periodSeconds >= 5', 'self.enabled; self.periodSeconds < 5'),
]

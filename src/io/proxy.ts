// Which proxy a request goes through, by Go's rules, so that one environment serves kubectl, Helm and us:
// https://pkg.go.dev/golang.org/x/net/http/httpproxy
import http from 'node:http'
import https from 'node:https'
import { BlockList, isIP } from 'node:net'

/** Undefined for a direct connection. */
export function proxyFor(url: URL, env = process.env): string | undefined {
  const setting = (name: string): string | undefined => env[name] || env[name.toLowerCase()] || undefined
  const proxy = setting(url.protocol === 'https:' ? 'HTTPS_PROXY' : 'HTTP_PROXY')
  const exempt = ['localhost', '127.0.0.0/8', '::1', ...(setting('NO_PROXY') ?? '').toLowerCase().split(',')]
  if (proxy === undefined || exempt.some((entry) => isExempt(url, entry.trim()))) return undefined
  return proxy.includes('://') ? proxy : `http://${proxy}`
}

function isExempt(url: URL, entry: string): boolean {
  const host = url.hostname.replace(/^\[|\]$/g, '')
  const [, network = '', bits] = /^(.+)\/(\d+)$/.exec(entry) ?? []
  if (isIP(network) > 0) {
    const [range, family] = [new BlockList(), isIP(network) === 4 ? 'ipv4' : 'ipv6'] as const
    range.addSubnet(network, Math.min(Number(bits), family === 'ipv4' ? 32 : 128), family)
    return range.check(host, family)
  }
  const [, name = entry, port] = isIP(entry) > 0 ? [] : (/^\[?(.*?)\]?:(\d+)$/.exec(entry) ?? [])
  if (port !== undefined && port !== (url.port || (url.protocol === 'https:' ? '443' : '80'))) return false
  const suffix = name.replace(/^\*?\.?/, '.')
  return entry === '*' || host === name || (suffix !== '.' && host.endsWith(suffix))
}

export async function agentFor(url: URL, proxy: string | undefined, options: http.AgentOptions): Promise<http.Agent> {
  const secure = url.protocol === 'https:'
  if (proxy === undefined) return new (secure ? https : http).Agent(options)
  if (proxy.startsWith('socks')) return new (await import('socks-proxy-agent')).SocksProxyAgent(proxy, options)
  const { HttpProxyAgent, HttpsProxyAgent } = await import('hpagent')
  return new (secure ? HttpsProxyAgent : HttpProxyAgent)({ ...options, proxy })
}

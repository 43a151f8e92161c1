// What a process has used, from the kernel's own counters. Linux only.
import { readdirSync, readFileSync } from 'node:fs'

/** Over all its threads, so garbage collection and compilation count. */
export function cpuMilliseconds(pid: number): number {
  return readdirSync(`/proc/${pid}/task`).reduce((sum, thread) => sum + threadCpuMilliseconds(pid, thread), 0)
}

/** The main thread has the process's id. */
export function threadCpuMilliseconds(pid: number, thread = String(pid)): number {
  return Number(readFileSync(`/proc/${pid}/task/${thread}/schedstat`, 'utf8').split(' ')[0]) / 1e6
}

/** `VmHWM` is the high-water mark, which no sampling can miss; `VmRSS` is the present. */
export function memoryMiB(pid: number, field: 'VmHWM' | 'VmRSS' = 'VmHWM'): number {
  const kibibytes = new RegExp(`^${field}:\\s*(\\d+)`, 'm').exec(readFileSync(`/proc/${pid}/status`, 'utf8'))?.[1]
  return Math.round(Number(kibibytes) / 1024)
}

export function median(numbers: readonly number[]): number {
  return numbers.toSorted((a, b) => a - b)[Math.floor(numbers.length / 2)] ?? NaN
}

export function markdownTable(header: readonly string[], rows: readonly (readonly string[])[]): string {
  return [header, header.map(() => '---'), ...rows].map((cells) => `| ${cells.join(' | ')} |`).join('\n')
}

/** Of this process, and of the children that it has waited for. The kernel counts theirs in hundredths of a second. */
export function ownAndChildrenCpuMilliseconds(): { own: number; children: number } {
  const { user, system } = process.cpuUsage()
  const fields = readFileSync('/proc/self/stat', 'utf8')
    .replace(/^.*\) /, '')
    .split(' ')
  return { own: (user + system) / 1000, children: (Number(fields[13]) + Number(fields[14])) * 10 }
}

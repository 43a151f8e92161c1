/** On a large node V8 lets garbage grow to four times the live heap, which a pod's memory limit does not allow for. */
export async function collectGarbageSooner(): Promise<void> {
  const { setFlagsFromString } = await import('node:v8')
  setFlagsFromString('--heap-growing-percent=80')
}

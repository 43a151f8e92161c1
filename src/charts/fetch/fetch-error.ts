import { oneLine, shorten } from '../../base/text.ts'

/** Its message goes into reports, so it quotes no answer, login or query. */
export class FetchError extends Error {
  /** The HTTP status, where a server's answer is the cause. */
  readonly status: number | undefined

  constructor(message: string, status?: number) {
    super(oneLine(message))
    this.status = status
  }
}

export function shown({ protocol, host, pathname }: URL): string {
  return shorten(`${protocol}//${host}${pathname}`)
}

/** `what` names the text, which is not quoted since it may hold a login. */
export function urlOf(text: string, what: string, base?: URL): URL {
  if (!URL.canParse(text, base?.href)) throw new FetchError(`${what} is not a URL`)
  return new URL(text, base)
}

import { printable } from '../../../base/text.ts'

/** Only `markup` makes one, so a plain string can never pass for it. */
class Markup {
  readonly text: string

  constructor(text: string) {
    this.text = text
  }
}

export type { Markup }

type Content = Markup | string | number | false | readonly Content[]

/** A template tag that writes every string as text, in an element or a quoted attribute. `false` is nothing. */
export function markup(template: TemplateStringsArray, ...contents: Content[]): Markup {
  return new Markup(String.raw({ raw: template }, ...contents.map(render)))
}

function render(content: Content): string {
  if (content instanceof Markup) return content.text
  if (typeof content === 'object') return content.map(render).join('')
  return content === false ? '' : printable(String(content)).replace(/[&<>"']/g, (sign) => `&#${sign.charCodeAt(0)};`)
}

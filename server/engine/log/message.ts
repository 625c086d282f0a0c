import type { Part, Role, Tag, TextPart, ToolCallPart, ToolResultPart } from './message-schema'

// Only its types, so that a page which reads messages does not load zod.
export type {
  Extra,
  Item,
  Part,
  Role,
  Tag,
  TextPart,
  Tool,
  ToolCallPart,
  ToolResultPart,
} from './message-schema'

export const text = (value: string): TextPart => ({ type: 'text', text: value })

export const toolCallsOf = (parts: readonly Part[]): ToolCallPart[] =>
  parts.filter((part) => part.type === 'tool_call')

export const toolResultOf = (parts: readonly Part[]): ToolResultPart | undefined =>
  parts.find((part) => part.type === 'tool_result')

/** The readable text of a part: empty for an image or an opaque part. */
export function partText(part: Part): string {
  switch (part.type) {
    case 'text':
    case 'reasoning':
      return part.text
    case 'tool_call':
      return `${part.name} ${part.arguments}`
    case 'tool_result':
      return textOf(part.content)
    case 'image':
    case 'opaque':
      return ''
  }
}

/** All the readable text of some parts, with a line break between them. */
export function textOf(parts: readonly Part[]): string {
  let all = ''
  for (const part of parts) {
    const more = partText(part)
    if (more) all = all ? `${all}\n${more}` : more
  }
  return all
}

export const isObservation = (item: { readonly role: Role; readonly tag?: Tag | undefined }): boolean =>
  item.tag === 'observation' || (item.role === 'tool' && item.tag === undefined)

export const isSummary = (item: { readonly tag?: Tag | undefined }): boolean =>
  item.tag === 'summary' || item.tag === 'placeholder'

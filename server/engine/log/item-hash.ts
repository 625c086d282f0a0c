import { hashText } from '@/server/common/hash'
import type { Part, Role } from './message'

/** A shorter text is hashed in less time than it is looked up. */
const SHORTEST_REMEMBERED = 200

/** A log's identity, its skeleton and its calls' keys each ask for the digest of every part. */
const digests = new WeakMap<Part, { readonly text: string; readonly digest: string }>()

function digestOfText(part: Part, text: string): string {
  if (text.length < SHORTEST_REMEMBERED) return hashText(text)
  let known = digests.get(part)
  if (known?.text !== text) digests.set(part, (known = { text, digest: hashText(text) }))
  return known.digest
}

function digestOfPart(part: Part): string {
  switch (part.type) {
    case 'text':
    case 'reasoning':
      return part.type + digestOfText(part, part.text)
    case 'tool_call':
      return part.type + part.name + digestOfText(part, part.arguments)
    case 'tool_result':
      return part.type + digestOfParts(part.content)
    case 'image':
      return part.type + digestOfText(part, part.data ?? part.url ?? '')
    case 'opaque':
      return part.type + part.label + hashText(JSON.stringify(part.data ?? null))
  }
}

function digestOfParts(parts: readonly Part[]): string {
  let digest = ''
  for (const part of parts) digest += (digest && ',') + digestOfPart(part)
  return digest
}

/** A digest of what an item says. Ids, signatures and the order of JSON keys play no part in it. */
export const hashItem = (item: { readonly role: Role; readonly parts: readonly Part[] }): string =>
  hashText(item.role + digestOfParts(item.parts))

import { hashText } from '@/server/common/hash'
import type { CountTokens } from '@/server/common/tokens'
import { blockInText, opaqueContent, type BlockContent } from './blocks'
import { imageRuleFor, imageSizeOf, TYPICAL_IMAGE, type ImageRule } from './images'
import { hashItem } from './item-hash'
import { LogMemo } from './memo'
import { partText, textOf, type Item, type Part, type Tool } from './message'
import type { Sized, SizedItem } from './skeleton'
import { UndoLog } from './undo-log'

const INLINE_IMAGE = /data:image\/[\w.+-]+;base64,([A-Za-z0-9+/=]{64}[A-Za-z0-9+/=]*)/g

/** The two parts of a size. */
interface Counted {
  text: number
  images: number
}

function lineCount(text: string): number {
  let lines = text === '' || text.endsWith('\n') ? 0 : 1
  for (let at = text.indexOf('\n'); at >= 0; at = text.indexOf('\n', at + 1)) lines++
  return lines
}

interface HashedParts {
  readonly hash: string
  readonly parts: readonly Part[]
}

const hashed = (role: Item['role'], parts: readonly Part[]): HashedParts => ({
  hash: parts.length > 0 ? hashItem({ role, parts }) : role,
  parts,
})

/** All that is read from an item's text, short of its tokens. */
interface ItemOutline extends Pick<SizedItem, 'lines' | 'chars' | 'failed'> {
  readonly said: HashedParts
  readonly thought: HashedParts
  readonly blocks: number
}

function outlineOf({ role, parts }: Omit<Item, 'id'>): ItemOutline {
  const said = parts.filter((part) => part.type !== 'reasoning')
  const thought = parts.filter((part) => part.type === 'reasoning')
  const text = textOf(said)
  return {
    said: hashed(role, said),
    thought: hashed(role, thought),
    // A run of tool calls counts as one block.
    blocks: parts.filter(({ type }, index) => type !== 'tool_call' || parts[index - 1]?.type !== type).length,
    lines: lineCount(text),
    chars: text.length,
    failed: said.some((part) => part.type === 'tool_result' && part.isError) || undefined,
  }
}

/** By hash. */
const noCounts = (): Map<string, Counted & { readonly rule: ImageRule }> => new Map()

/** Sizes texts, tokenizing each distinct one once. */
export class Sizer {
  readonly #keys = new Map<string, number>()
  readonly #counts: ReturnType<typeof noCounts>
  #model: string | undefined
  #rule = imageRuleFor(undefined)

  /** Pass `sign: -1` for made-up content, so that its keys stay apart from measured ones. */
  constructor(
    private readonly count: CountTokens,
    private readonly sign: 1 | -1 = 1,
    private readonly memo = new LogMemo(true),
    private readonly undo = new UndoLog(),
  ) {
    this.#counts = memo.of(noCounts, count)
  }

  /** From here on, images count as this model's provider counts them. */
  readBy(model: string | undefined): this {
    if (model !== this.#model) this.#rule = imageRuleFor((this.#model = model))
    return this
  }

  text(text: string): Sized {
    const { key, tokens } = this.#sized(hashText(text), (sum) => this.#addText(sum, text))
    return { key, tokens }
  }

  /** A deferred tool is not at the start of the prompt. The provider shows it where it is loaded. */
  tools(tools: readonly Tool[]): Sized {
    const lines = tools
      .filter(({ extra }) => extra?.defer_loading !== true)
      .map(({ name, description, parameters }) => JSON.stringify({ name, description, parameters }))
    return this.text(lines.join('\n'))
  }

  parts(role: Item['role'], parts: readonly Part[]): Sized {
    const { key, tokens } = this.#sizedParts(hashed(role, parts))
    return { key, tokens }
  }

  item(
    id: number,
    item: Omit<Item, 'id'>,
    links: Partial<Pick<SizedItem, 'tool' | 'answers' | 'shows' | 'outdates'>> = {},
  ): SizedItem {
    const { said, thought, blocks, lines, chars, failed } = this.memo.of(outlineOf, item)
    const reasoning = this.#sizedParts(thought)
    const { key, tokens, imageTokens } = this.#sizedParts(said)
    return {
      id,
      role: item.role,
      tag: item.tag,
      key,
      tokens,
      keyWithReasoning: reasoning.tokens > 0 ? this.#key(`${key}+${reasoning.key}`) : key,
      reasoningTokens: reasoning.tokens,
      imageTokens: imageTokens || undefined,
      blocks: blocks > 1 ? blocks : undefined,
      lines,
      chars,
      tool: links.tool,
      answers: links.answers,
      failed,
      shows: links.shows,
      outdates: links.outdates,
    }
  }

  #key(hash: string): number {
    let key = this.#keys.get(hash)
    if (key === undefined) this.undo.set(this.#keys, hash, (key = this.sign * (this.#keys.size + 1)))
    return key
  }

  #sizedParts({ hash, parts }: HashedParts): Sized & { imageTokens: number } {
    return this.#sized(hash, (sum) => this.#addParts(sum, parts))
  }

  #sized(hash: string, add: (sum: Counted) => void): Sized & { imageTokens: number } {
    let sum = this.#counts.get(hash)
    if (!sum || (sum.images > 0 && sum.rule !== this.#rule)) {
      sum = { text: 0, images: 0, rule: this.#rule }
      add(sum)
      this.#counts.set(hash, sum)
    }
    return { key: this.#key(hash), tokens: sum.text + sum.images, imageTokens: sum.images }
  }

  #addParts(sum: Counted, parts: readonly Part[], inResult = false): void {
    for (const part of parts) {
      const block =
        part.type === 'opaque' ? opaqueContent(part) : inResult ? blockInText(partText(part)) : undefined
      if (block) this.#addBlock(sum, block)
      else if (part.type === 'image') this.#addImage(sum, part.data, part.detail)
      else if (part.type === 'tool_result') this.#addParts(sum, part.content, true)
      else this.#addText(sum, partText(part))
    }
  }

  #addBlock(sum: Counted, { text, images }: BlockContent): void {
    this.#addText(sum, text)
    for (const size of images) sum.images += this.#rule(size)
  }

  #addImage(sum: Counted, base64 = '', detail?: string): void {
    sum.images += this.#rule(imageSizeOf(base64) ?? TYPICAL_IMAGE, detail)
  }

  /** Splitting gives texts and images in turn. */
  #addText(sum: Counted, text: string): void {
    if (!text.includes('data:image/')) return void (sum.text += text ? this.count(text) : 0)
    text.split(INLINE_IMAGE).forEach((piece, index) => {
      if (index % 2) this.#addImage(sum, piece)
      else if (piece) sum.text += this.count(piece)
    })
  }
}

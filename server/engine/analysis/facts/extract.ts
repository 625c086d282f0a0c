import { calledActions, writtenAction, type Action } from '../../log/actions'
import type { LogMemo } from '../../log/memo'
import type { Part } from '../../log/message'

type FactKind = 'path' | 'identifier' | 'number' | 'error'

/** A string that is specific enough that an agent must have read it to write it. */
export interface Fact {
  /** Equal for two spellings of one fact. A file goes by its name, since listings leave the folder out. */
  readonly key: string
  readonly text: string
  readonly kind: FactKind
}

/** Colour codes and JSON escapes would join the next word, and a viewer's line numbers are no facts. */
const NOISE = /\[[\d;]{1,12}m|\\(?:[nrt]|u[\da-f]{4})|\b\d{1,6}[→\t]/g
/** A URL, or a run of path characters that is more than a plain word. */
const TOKEN = /https?:\/\/[\w./%#?=&~:+-]+|(?<![\w./-])(?![A-Z]?[a-z]*\.*(?![\w./-]))[\w./-]{3}[\w./-]*/g
const LONGEST = 200
const EXTENSIONS =
  'py pyi pyx ipynb js jsx mjs cjs ts tsx vue svelte json jsonl yaml yml toml ini cfg conf lock env md mdx rst txt ' +
  'html css scss xml csv tsv sql prisma proto sh c h cc cpp hpp rs go java kt swift rb php cs ex lua tf png jpg svg pdf'
const FILE = new RegExp(`^[\\w.-]*\\w\\.(?:${EXTENSIONS.replaceAll(' ', '|')})$`)
/** Any agent can write these without having read them. */
const CONVENTIONAL =
  /^(?:README|CHANGELOG|CONTRIBUTING|__init__|setup|pyproject|package|tsconfig|requirements)\./
const ERROR =
  /^(?:[A-Z]\w*[a-z](?:Error|Exception|Warning)|E(?:NO|ACC|CONN|ADDR|PERM|PIPE)[A-Z]*|(?:TS|E)\d{4})$/
const NUMBER = /^v?\d+(?:\.\d+)*$/
const ROUND = /^[\d.]0*$|00$|^(?:19|20)\d\d$/
const PUNCTUATION = /^-+|[.:?-]+$/g
const SEPARATOR = /[./-]/
const HUMP = /[a-z\d]_+[A-Za-z\d]|[A-Z]_[A-Z\d]|[a-z][A-Z]/
const CODE = /^(?=.*\d.*\d)(?=.*[A-Za-z])[A-Za-z\d]{6,}$/

function wordKind(word: string): FactKind | undefined {
  if (word.length < 5) return undefined
  if (ERROR.test(word)) return 'error'
  return HUMP.test(word) || CODE.test(word) ? 'identifier' : undefined
}

type Visit = (key: string, text: string, kind: FactKind) => void

function readToken(token: string, visit: Visit): void {
  // Most tokens are one word.
  if (!SEPARATOR.test(token) && !NUMBER.test(token)) {
    const kind = wordKind(token)
    return kind && visit(token, token, kind)
  }
  if (token.includes('://')) return visit(token, token, 'path')
  if (NUMBER.test(token))
    return token.length < 4 || ROUND.test(token) ? undefined : visit(token, token, 'number')
  const name = token.slice(token.lastIndexOf('/') + 1)
  const isFile = name.includes('.') && FILE.test(name)
  if (isFile && !CONVENTIONAL.test(name)) visit(name, token, 'path')
  for (const word of (isFile ? token.slice(0, -name.length) : token).split(SEPARATOR)) {
    const kind = wordKind(word)
    if (kind) visit(word, word, kind)
  }
}

export const withoutNoise = (text: string): string => text.replace(NOISE, ' ')

/** The same as `visitFacts`, for a text whose noise is gone. No fact spans white space. */
export function visitFactsOfClean(text: string, visit: Visit): void {
  for (const token of text.match(TOKEN) ?? []) {
    if (token.length > LONGEST) continue
    const isBare = token[0] !== '-' && !'.:?-'.includes(token[token.length - 1] ?? '')
    readToken(isBare ? token : token.replace(PUNCTUATION, ''), visit)
  }
}

/** Calls back for each mention of a fact, in order. */
export const visitFacts = (text: string, visit: Visit): void => visitFactsOfClean(withoutNoise(text), visit)

/** The distinct facts of a text by key, in order of first appearance. */
export function factsIn(text: string): Map<string, Fact> {
  const found = new Map<string, Fact>()
  visitFacts(text, (key, spelling, kind) => {
    if (!found.has(key)) found.set(key, { key, text: spelling, kind })
  })
  return found
}

/** What a reply asks its environment to do: its tool calls, or else the action written in its text. */
export function actionsOf(parts: readonly Part[], memo?: LogMemo): Action[] {
  const called = memo ? memo.of(calledActions, parts) : calledActions(parts)
  const written = called.length === 0 ? writtenAction(parts) : undefined
  return written ? [written] : called
}

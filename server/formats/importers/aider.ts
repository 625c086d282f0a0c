import { createInterface } from 'node:readline'
import { Readable } from 'node:stream'
import { stripVTControlCharacters } from 'node:util'
import { legacyHookDecode } from '@exodus/bytes/encoding-lite.js'
import { text, type Part } from '@/server/engine/log'
import { reasoning } from '../chat/content'
import { num } from '../chat/json'
import { usageFrom } from '../chat/usage'
import type { Importer, SourceFile, SourceRecord } from '../importer'
import { decodeChunks } from '../input/text'
import { documentImporter } from '../transcripts/importers'
import type { Transcript } from '../transcripts/transcript'

const STARTED = /^# aider chat started at (.*\S)/
/** A history opens with that line, unless its start was cut off. */
const SIGN = /^\s*# aider chat started at |\n(# aider chat started at \d|> Tokens: \S+ sent.* {2}\r?\n)/
const ROUNDED = 'Aider rounds token counts from 1,000 up.'
const RESTORED = 'The chat went on from an earlier one, whose messages are not in this run.'

interface Passage {
  readonly by: 'user' | 'aider' | 'model'
  readonly lines: string[]
}

/** A copy from a terminal has colour codes, and one from a web page no-break spaces. Marks are looked for without them. */
const plain = (text: string): string => stripVTControlCharacters(text).replaceAll('\u00a0', ' ')
const isCounts = (line: string): boolean => /^(Tokens: \S+ sent|[\d,]+ prompt tokens)/.test(line)
const hasCounts = (line: string): boolean => line.startsWith('> ') && isCounts(line.slice(2))
const isEnded = (line: string | undefined): boolean => line?.endsWith('  ') ?? false
const hasPrefix = (line: string | undefined): boolean => /^(>|####)( |$)/.test(line ?? '')

/**
 * The index of the last line of a notice. Only the first line of a long one has its `>`, and only the last its spaces.
 * A command's output inside it may have indented blank lines, and pytest's marks a failing line with `>` and an indent.
 */
function noticeEnd(lines: readonly string[], start: number): number {
  if (hasPrefix(lines[start]) && isEnded(lines[start])) return start
  for (let end = start; end < lines.length; end++) {
    const [line = '', next = ''] = [lines[end], lines[end + 1]]
    if (end > start && hasPrefix(line) && !/^> {2,}\S/.test(line)) break
    if (/\S {2}$/.test(line) && (next === '' || hasPrefix(next))) return end
  }
  return start
}

/**
 * See `append_chat_history` in Aider's io.py. It ends its own lines and the user's with two spaces, which tells them from a
 * reply's quotes and headings. Editors trim those, so where replies end in a line of token counts, that line decides.
 */
function passagesOf(written: readonly string[]): Passage[] {
  const lines = written.map(plain)
  const isTelling = lines.some((line) => hasCounts(line) || (hasPrefix(line) && isEnded(line)))
  const passages: Passage[] = []
  let inNoticeUntil = -1
  for (const [index, line] of lines.entries()) {
    const last = passages.at(-1)
    const isOwn = hasPrefix(line) && (last?.by !== 'model' || !isTelling || isEnded(line) || hasCounts(line))
    // A reply always comes after a blank line.
    const goesOn = !isOwn && last?.by === 'aider' && line !== '' && lines[index - 1] !== ''
    const by =
      index <= inNoticeUntil || goesOn ? 'aider' : !isOwn ? 'model' : line.startsWith('>') ? 'aider' : 'user'
    if (by === 'aider' && index > inNoticeUntil) inNoticeUntil = noticeEnd(lines, index)
    if (by === 'model' && line.trim() === '' && last?.by !== 'model') {
      // Two inputs in a row have a blank line between them.
      if (last?.by === 'user') passages.push({ by: 'aider', lines: [] })
      continue
    }
    if (last?.by !== by) passages.push({ by, lines: [] })
    const raw = written[index] ?? ''
    const said = by !== 'model' && raw.startsWith('\u001b') ? line : raw
    passages.at(-1)?.lines.push(by === 'model' ? said : said.replace(/^(####|>)\s?/, '').trimEnd())
  }
  // Text that answers nothing and was not paid for is a note that someone left in the file.
  const isNote = passages[0]?.by === 'model' && !isCounts(plain(passages[1]?.lines[0] ?? ''))
  return isNote ? passages.slice(1) : passages
}

function replyParts(said: string): Part[] {
  const [whole = '', , thought] = /^<(thinking-content-\w+)>(.*?)<\/\1>/s.exec(said) ?? []
  const answer = said.slice(whole.length).trim()
  return [...reasoning(thought?.trim()), ...(answer ? [text(answer)] : [])]
}

/** `Tokens: 2.5k sent, 1.1k cache hit, 31 received. Cost: $0.01 message`, or before 0.47 `2,500 prompt tokens, 31 completion tokens`. */
function noteUsage(to: Transcript, notice: string): void {
  const tokens = (name: string): number | undefined => {
    const [, digits, thousands] = new RegExp(`(\\d[\\d,.]*)(k?) (?:${name})`).exec(notice) ?? []
    if (thousands) to.caveats.set(ROUNDED, 'note')
    return digits === undefined ? undefined : Number(digits.replaceAll(',', '')) * (thousands ? 1000 : 1)
  }
  const [prompt, output] = [tokens('sent|prompt tokens'), tokens('received|completion tokens')]
  const usage = usageFrom({
    prompt,
    output,
    read: tokens('cache hit|cached'),
    written: tokens('cache write'),
  })
  const call = { usage, cost: num(/\$([\d.]+) (message|request|cost)/.exec(notice)?.[1]) }
  // An empty reply leaves nothing but its counts.
  if (to.open && !to.open.call.usage) Object.assign(to.open.call, call)
  // A run needs a message, and what /web or another running Aider sent is not in this chat.
  else if (to.thread.entries.length === 0) to.reply([], call)
  else to.call(call)
}

function writeChat(started: string, lines: readonly string[], to: Transcript): void {
  to.at(started).header.sourceId = started || undefined
  /** What the next request adds: a command's argument, or what Aider found wrong with the last reply. */
  let pending: { readonly said: string; readonly isNotice: boolean } | undefined
  const send = (): void => {
    if (pending) to.say('user', pending.said, { tag: pending.isNotice ? 'observation' : undefined })
    pending = undefined
  }
  for (const { by, lines: own } of passagesOf(lines)) {
    const said = own.join('\n').trim()
    if (by === 'user') {
      const asked = /^\/(?:ask|code|architect|context|help) (.*)/s.exec(said)?.[1]
      pending = asked === undefined ? undefined : { said: asked, isNotice: false }
      if (/^\/(clear|reset)$/.test(said)) to.compact({})
      else if (!/^[/!]/.test(said) && said !== '<blank>') to.say('user', said)
    } else if (by === 'model') {
      send()
      to.at(undefined).reply(replyParts(said))
    } else {
      const notices = own.map(plain)
      // A request that got no reply was sent all the same.
      if (notices.some(isCounts)) send()
      // With cache counts, the cost is on the next line.
      for (const [index, line] of notices.entries())
        if (isCounts(line))
          noteUsage(to, notices[index + 1]?.startsWith('Cost: ') ? `${line} ${notices[index + 1]}` : line)
      const counts = notices.findLastIndex(isCounts)
      if (to.open && !pending)
        pending = {
          said: own
            .slice(counts + 1)
            .join('\n')
            .trim(),
          isNotice: true,
        }
      to.model = [...plain(said).matchAll(/^(?:Main model|Models?): (\S+)/gm)].at(-1)?.[1] ?? to.model
      if (plain(said).includes('Restored previous conversation history.')) to.caveats.set(RESTORED, 'gap')
    }
  }
}

/** Each start of Aider adds a chat to the file. One in which no model was called is no run. */
async function* chatsIn(_records: unknown, file: SourceFile): AsyncIterable<SourceRecord> {
  let chat = { value: { started: '', lines: [] as string[] }, line: 1 }
  // Text ahead of the first chat is the end of an earlier one only if a reply's token counts are in it.
  const isRun = (): boolean =>
    chat.value.lines.some((line) => hasCounts(plain(line))) ||
    (chat.value.started !== '' && passagesOf(chat.value.lines).some(({ by }) => by === 'model'))
  let number = 0
  for await (const line of createInterface({
    input: Readable.from(decodeChunks(file.bytes())),
    crlfDelay: Infinity,
  })) {
    const started = STARTED.exec(plain(line))?.[1]
    number++
    if (started === undefined) chat.value.lines.push(line)
    else {
      if (isRun()) yield chat
      chat = { value: { started, lines: [] }, line: number }
    }
  }
  if (isRun()) yield chat
}

/** Aider's `.aider.chat.history.md`, which is in each repository and has no usual folder. */
export const aider: Importer = {
  ...documentImporter({
    format: 'aider',
    agent: 'Aider',
    lacks: 'its system prompt, the repository map, the files that it sent or its summaries of a long chat',
    gather: chatsIn,
    map: ({ started, lines }, to) => writeChat(started as string, lines as string[], to),
  }),
  detect: ({ head, values }) => values.length === 0 && SIGN.test(plain(legacyHookDecode(head))),
}

import { textOf, toolCallsOf } from '@/server/engine/log'
import { readContent } from '../../chat/content'
import { isRecord, record, str, type JsonRecord } from '../../chat/json'
import type { ThreadReply } from '../../threads/thread'

/** From this version on, a reply that ends a turn is followed by a request that suggests the user's next prompt. */
const SUGGESTS_FROM = '2.0.70'
/** Before this version, a turn that a command, a skill or an accepted plan began was sent with thinking off. */
const KEEPS_THINKING_FROM = '2.1.38'

/** One for all, since `localeCompare` makes a collator each time that it is given options. */
const VERSIONS = new Intl.Collator('en', { numeric: true })

const isBefore = (version: string, other: string): boolean => VERSIONS.compare(version, other) < 0

/** What a session's lines show of the program that sent its requests, as far as that decides their cache hits. */
export class ClientState {
  #version: string | undefined
  #suggests = false
  #dropsThinking = false
  #thinking: boolean | undefined
  #restarts = 0
  #hasRestarted = false
  #hasCalled = false
  #logsSystemPrompt = false
  #interactive = false
  #planning = false

  see(line: JsonRecord): void {
    const version = str(line.version) ?? this.#version
    const attachment = record(line.attachment)
    const hook = record(line.data).hookName ?? attachment.hookName
    this.#hasRestarted ||= version !== this.#version || hook === 'SessionStart:resume'
    if (version !== undefined && version !== this.#version) {
      this.#suggests = !isBefore(version, SUGGESTS_FROM)
      this.#dropsThinking = isBefore(version, KEEPS_THINKING_FROM)
    }
    this.#version = version
    this.#logsSystemPrompt ||= attachment.type === 'prompt_snapshot'
    if (line.permissionMode !== undefined) this.#planning = line.permissionMode === 'plan'
    if (line.isSidechain === true) return
    this.#interactive ||= line.entrypoint === 'cli' || isRecord(line.thinkingMetadata)
    if (line.type === 'user') this.#request(line)
  }

  /** To be called at a reply's first line. */
  started({ call }: ThreadReply): void {
    // Each start reads the git status and CLAUDE.md again. A logged system prompt shows for itself if it changed.
    if (this.#hasRestarted && this.#hasCalled && !this.#logsSystemPrompt) this.#restarts++
    this.#hasRestarted = false
    this.#hasCalled = true
    if (this.#restarts > 0) call.restarts = this.#restarts
  }

  /** To be called at each line of a reply. */
  replied({ call, message: { parts } }: ThreadReply): void {
    // MAX_THINKING_TOKENS overrides what the lines say.
    if (this.#thinking === false && parts.some(({ type }) => type === 'reasoning')) this.#thinking = true
    if (this.#thinking !== undefined && call.settings?.thinking !== this.#thinking)
      call.settings = { ...call.settings, thinking: this.#thinking }
    const maySuggest = this.#interactive && !this.#planning && toolCallsOf(parts).length === 0
    if (maySuggest && this.#suggests) call.resent = true
    else if (call.resent) delete call.resent
  }

  #request(line: JsonRecord): void {
    const { content } = record(line.message)
    const said = Array.isArray(content)
      ? content.filter((block) => record(block).type !== 'tool_result')
      : content
    const text = textOf(readContent(said).filter(({ type }) => type === 'text'))
    if (text.startsWith('<command-name>/exit<')) this.#hasRestarted = true
    if (isRecord(line.thinkingMetadata)) {
      const { disabled, level, maxThinkingTokens } = line.thinkingMetadata
      this.#thinking = disabled !== true && level !== 'none' && maxThinkingTokens !== 0
    } else if (this.#dropsThinking) {
      const isSkill = line.isMeta === true && line.sourceToolUseID !== undefined
      if (isSkill || line.planContent !== undefined || text.startsWith('<command-message>'))
        this.#thinking = false
    }
  }
}

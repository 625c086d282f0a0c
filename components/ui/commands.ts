import { useEffect, useLayoutEffect, useRef, useSyncExternalStore } from 'react'
import { createKeybindingsHandler } from 'tinykeys'

export interface Command {
  readonly title: string
  /** In tinykeys' notation: `j`, `Shift+j`, `g r` for a sequence, `$mod+Enter`. */
  readonly keys?: string
  /** True if its keys also work in a text field. */
  readonly whileTyping?: boolean
  readonly run: () => void
}

export interface CommandGroup {
  readonly name: string
  readonly commands: readonly Command[]
}

let groups: readonly CommandGroup[] = []
const listeners = new Set<() => void>()

function setGroups(next: readonly CommandGroup[]): void {
  groups = next
  for (const listener of listeners) listener()
}

function subscribe(listener: () => void): () => void {
  listeners.add(listener)
  return () => listeners.delete(listener)
}

const NONE: readonly CommandGroup[] = []

export const useCommandGroups = (): readonly CommandGroup[] =>
  useSyncExternalStore(
    subscribe,
    () => groups,
    () => NONE,
  )

/** Gives each command its keys, its palette entry and its line under `?`, for as long as the caller is mounted. */
export function useCommands(name: string, commands: readonly Command[]): void {
  const latest = useRef(commands)
  useLayoutEffect(() => {
    latest.current = commands
  })
  const signature = commands.map(({ title, keys }) => `${title}:${keys}`).join()
  useLayoutEffect(() => {
    const live = latest.current.map((command, index) => ({
      ...command,
      run: () => latest.current[index]?.run(),
    }))
    const group = { name, commands: live }
    setGroups([group, ...groups])
    return () => setGroups(groups.filter((other) => other !== group))
  }, [name, signature])
}

const TYPING = 'textarea, select, input:not([type=radio], [type=checkbox], [type=range]), .monaco-editor'
const CONTROL_KEYS = /^(Enter| |Arrow\w+|Home|End)$/
const CONTROLS = 'a, button, summary, input, [role=separator], [role=tab]'

function isTaken(event: KeyboardEvent, command: Command): boolean {
  const target = event.target instanceof Element ? event.target : document.body
  if (event.defaultPrevented) return true
  if (command.whileTyping) return false
  return Boolean(target.closest(TYPING) ?? (CONTROL_KEYS.test(event.key) ? target.closest(CONTROLS) : null))
}

/** Punctuation needs Shift on some keyboards and not on others. */
const spellings = (keys: string): string[] => (/^[^\w\s]$/.test(keys) ? [keys, `Shift+${keys}`] : [keys])

/** The newest group wins, and a sequence wins over its last key. */
function handlerFor(
  current: readonly CommandGroup[],
  onMatch: (event: KeyboardEvent, command: Command) => void,
): EventListener {
  const commands = current.flatMap((group) => group.commands)
  const isSequence = (command: Command): number => Number(command.keys?.includes(' ') ?? false)
  const bindings: Record<string, (event: KeyboardEvent) => void> = {}
  for (const command of commands.toSorted((a, b) => isSequence(b) - isSequence(a))) {
    for (const keys of command.keys ? spellings(command.keys) : [])
      bindings[keys] ??= (event) => onMatch(event, command)
  }
  return createKeybindingsHandler(bindings)
}

/** As long as tinykeys waits for the next key of a sequence. */
const SEQUENCE_MS = 1000

/** Listens for the keys of all commands. Panes come and go between two keys, so a sequence is carried across that. */
export function useCommandKeys(): void {
  useEffect(() => {
    let built: { groups: readonly CommandGroup[]; handler: EventListener } | undefined
    let previous: KeyboardEvent | undefined
    // Looked up before anything handles the key, since Esc closes a menu before it gets to the page.
    let isCovered = false
    const lookForOverlay = (): void => {
      isCovered = document.querySelector('[data-overlay]') !== null
    }
    const onMatch = (event: KeyboardEvent, command: Command): void => {
      if (event === previous || isTaken(event, command)) return
      event.preventDefault()
      command.run()
    }
    const listener = (event: KeyboardEvent): void => {
      if (isCovered) return
      if (built?.groups !== groups) {
        built = { groups, handler: handlerFor(groups, onMatch) }
        if (previous && event.timeStamp - previous.timeStamp < SEQUENCE_MS) built.handler(previous)
      }
      built.handler(event)
      previous = event.defaultPrevented ? undefined : event
    }
    const listening = new AbortController()
    window.addEventListener('keydown', lookForOverlay, { capture: true, signal: listening.signal })
    window.addEventListener('keydown', listener, { signal: listening.signal })
    return () => listening.abort()
  }, [])
}

const KEY_NAMES: Record<string, string> = {
  $mod: 'Ctrl',
  Escape: 'Esc',
  KeyA: 'A',
  ArrowLeft: '←',
  ArrowRight: '→',
  ArrowUp: '↑',
  ArrowDown: '↓',
}

export const keysText = (keys: string): string =>
  keys
    .replace(/\$mod|\w{2,}/g, (name) => KEY_NAMES[name] ?? name)
    .replace(/\+(.+)/, (_, key: string) => ` ${key.length === 1 ? key.toUpperCase() : key}`)

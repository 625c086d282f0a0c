import type { Action } from './actions'
import type { LogMemo } from './memo'
import type { SizedItem } from './skeleton'
import type { UndoLog } from './undo-log'

const PATH_FIELDS = ['file_path', 'filePath', 'absolute_path', 'notebook_path', 'target_file', 'path']
const PART_FIELDS = ['offset', 'limit', 'view_range', 'start_line', 'startLine', 'pages']
const READS = /read|view|open/i
const CHANGES = /edit|write|replace|create|insert|patch/i

/** The files in a command's first characters are enough, and a long one may be a whole script. */
const LONGEST_COMMAND = 400
const FILE = String.raw`['"]?([\w./-]+\.\w+)['"]?`
const SHELL_CHANGE = new RegExp(
  String.raw`\*\*\* (?:Update|Add|Delete) File: (\S+?)(?:\\n|\s)|\bsed -i\b[^\n]*?['"] ${FILE}|\bcat\b[^\n|]*?> ?${FILE}`,
)
const SHELL_READ = new RegExp(
  String.raw`^(?:cd \S+ && )?(cat|nl|sed -n \S+|head|tail)(?: -?\w+)* ${FILE}\s*(\|.*)?$`,
)

interface FileUse {
  readonly path: string
  readonly use: 'whole' | 'part' | 'change'
}

/** The file that an action reads or changes, as far as its arguments or its command line tell. */
export function fileUseOf({ tool, command, fields }: Action): FileUse | undefined {
  const path = PATH_FIELDS.map((field) => fields?.[field]).find((value) => typeof value === 'string')
  if (fields && path !== undefined) {
    // An editor tool names what it does in a field.
    const verb = typeof fields.command === 'string' ? fields.command : tool
    if (CHANGES.test(verb)) return { path, use: 'change' }
    if (!READS.test(verb)) return undefined
    return { path, use: PART_FIELDS.some((field) => fields[field] != null) ? 'part' : 'whole' }
  }
  const start = command.slice(0, LONGEST_COMMAND)
  const changed = SHELL_CHANGE.exec(start)?.slice(1).find(Boolean)
  if (changed) return { path: changed, use: 'change' }
  const [, program, read, pipe] = SHELL_READ.exec(start) ?? []
  const isWhole = (program === 'cat' || program === 'nl') && !pipe
  return read ? { path: read, use: isWhole ? 'whole' : 'part' } : undefined
}

function subjectOf(action: Action): { readonly subject: string; readonly use: FileUse['use'] | undefined } {
  const file = fileUseOf(action)
  // An agent names one file by a full path and by a relative one, so its folder and name stand for it.
  const subject = file ? file.path.split(/[/\\]/).slice(-2).join('/') : `$ ${action.command}`
  return { subject, use: file?.use }
}

/** Numbers what tool results show, so that a skeleton can tell when a later one puts one out of date. */
export class Subjects {
  readonly #keys = new Map<string, number>()

  constructor(
    private readonly memo: LogMemo,
    private readonly undo: UndoLog,
  ) {}

  of(action: Action): Pick<SizedItem, 'shows' | 'outdates'> {
    const { subject, use } = this.memo.of(subjectOf, action)
    const key = this.#keys.get(subject) ?? (use ? 1 : -1) * (this.#keys.size + 1)
    this.undo.set(this.#keys, subject, key)
    return { shows: key, outdates: use === 'part' ? undefined : key }
  }
}

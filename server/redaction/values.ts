import { LRUCache } from 'lru-cache'
import type { SecretKind } from './found'

/** `sure`: the name is for credentials alone. `likely`: it has other uses, so its value must look random. */
type Certainty = 'sure' | 'likely'

/** `quoted`: a string. `setting`: unquoted, where no code is expected, as in `.env`. `code`: it may be an expression. */
export type ValueSetting = 'quoted' | 'setting' | 'code'

/** As in `API_KEY_2` or `DB_PASSWORD_PROD`. */
export const QUALIFIER = String.raw`[_-]?\d{1,2}|[_-](?:prod|production|dev|staging|test|live|old|new)`
const ENDS = new RegExp(`^_+|(?:${QUALIFIER})$`, 'g')

const snakeCase = (name: string): string =>
  name
    .replace(/([a-z\d])([A-Z])/g, '$1_$2')
    .replace(/[.-]/g, '_')
    .toLowerCase()
    .replace(ENDS, '')

const NAMES: readonly (readonly [RegExp, SecretKind, Certainty])[] = [
  [/pass(?:word|wd|phrase|code)$/, 'password', 'sure'],
  [/(?:^|_)(?:db|mysql|smtp|mail|redis|ftp|admin|root|user)_(?:pass|pwd?)$/, 'password', 'sure'],
  [/(?:^|_)(?:pass|pwd?)$/, 'password', 'likely'],
  [/secret(?:_?key(?:_base)?)?$/, 'key', 'sure'],
  [/(?:api|access|private|auth|account|master|signing|encryption|license|subscription)_?key$/, 'key', 'sure'],
  [/(?:api|access|auth|refresh|bearer|bot|secret|private)_?token$/, 'key', 'sure'],
  [/token$|(?:^|_)(?:credentials?|auth|authorization)$/, 'key', 'likely'],
]
const OTHER_NAMES =
  /(?:page|next|continuation|pagination|sync|[be]os|pad|unk|sep|cls|mask)_?token$|(?:public|publishable|cache|primary|sort|partition)_key$|(?:^|_)to_pass$/

const isVariable = (name: string): boolean => /^[A-Z][A-Z\d]*_[A-Z\d_]+$/.test(name)

type Meaning = readonly [SecretKind?, Certainty?]

function meaningOf(name: string): Meaning {
  const words = snakeCase(name)
  if (OTHER_NAMES.test(words) || name === 'PWD') return []
  const [, kind, certainty] = NAMES.find(([pattern]) => pattern.test(words)) ?? []
  if (kind && certainty) return [kind, isVariable(name) ? 'sure' : certainty]
  return isVariable(name) && words.endsWith('_key') ? ['key', 'likely'] : []
}

/** Every text of a JSON value is asked about, and they stand under the same few names. */
const meanings = new LRUCache<string, Meaning>({ max: 1000 })

/** What stands where a value would: a variable, a template's slot, a blank to fill in, or a label of Pleat's own. */
const STAND_IN = new RegExp(
  `^(?:${[
    String.raw`\$(?:[{(].*|[A-Z_][A-Z_\d]*|[a-z_]+)`,
    String.raw`[#%]?\{(?:\{.*|.*\})`,
    '<.*>',
    'REDACTED.*',
    String.raw`\[(?:[a-z ]+(?: \d+)?|[A-Z_ ]+)\]`,
    String.raw`%(?:\w+%|\(\w+\)s)`,
    String.raw`[\w-]{0,12}(?:\.\.\.|…|\*{3,}|x{4,}|X{4,})`,
    String.raw`(.)\1*`,
    String.raw`(?:your|YOUR)[A-Za-z _-]+`,
    // The code between two strings, as in "password=" + given + "&".
    String.raw`\+.*\+|[,;)].*[,(:]`,
  ].join('|')})$`,
)
const NO_VALUE =
  /^(?:null|none|undefined|true|false|empty|required|optional|redacted|hidden|string|bytes|text|number|bool|boolean|object|unknown|include|omit|same-origin|read|write)$/i
const PATH_OR_URL = /^(?:\/[a-z_.][\w.-]*){2,}\/?$|^(?:~|\.{1,2})\/|^[a-z]+:\/\//
const SPEAKS_OF_ONE = /^[A-Za-z_. :?!'-]*(?:pass(?:word|wd|phrase)|secret|token|api.?key)[A-Za-z_. :?!'-]*$/i
/** The name of a field or a variable, given as a string. */
const NAMES_ONE = /^(?:[A-Z]+_)+(?:PASSWORD|SECRET|TOKEN|KEY)$|^(?:[Pp]assword|[Tt]oken|api_?[Kk]ey):?$/
const IDENTIFIER = /^[&*!@-]?[A-Za-z_$]+[.!?:]?$/
const MEMBER = /^[&*!@]?[A-Za-z_$][A-Za-z_$]*(?:(?:\??\.|::|->)[A-Za-z_$][A-Za-z_$]*\d?)+[.!?:]?$/
const CALL = /^[&*!@]?[A-Za-z_$.:?]+[([<]|^[&*!@]?[A-Za-z_$][\w$.:?]*(?:[([]|[([].*[)\]])$|^[([{|>=]/

export const isStandIn = (value: string): boolean => STAND_IN.test(value)

/** Letters with digits, or a long jumble of both cases. */
export const looksRandom = (value: string): boolean =>
  !/\s/.test(value) &&
  ((value.length >= 8 && /\d/.test(value) && /[A-Za-z]/.test(value)) ||
    (value.length >= 20 && (value.match(/[a-z][A-Z]{2}|[A-Z][a-z][A-Z]/g) ?? []).length >= 2))

function isCode(value: string, place: ValueSetting, name: string): boolean {
  if (place === 'quoted') return false
  if (MEMBER.test(value) || CALL.test(value)) return true
  if (!IDENTIFIER.test(value) || looksRandom(value)) return false
  // `password: password` and `secret: SecretStr` are code, and `JWT_SECRET=supersecret` is not.
  const isNamed = /[_A-Z]/.test(value) && SPEAKS_OF_ONE.test(value) && !isVariable(name)
  return place === 'code' || isNamed || name.endsWith(value)
}

/** What kind of credential a value is, if its name says that it is one. */
export function kindByName(name: string, value: string, place: ValueSetting): SecretKind | undefined {
  let meaning = meanings.get(name)
  // A copy, since a name that was cut from a long text keeps all of that in memory.
  if (!meaning) meanings.set(structuredClone(name), (meaning = meaningOf(name)))
  const [kind, certainty] = meaning
  if (!kind || value.length < 4) return undefined
  if ([STAND_IN, NO_VALUE, PATH_OR_URL, NAMES_ONE].some((pattern) => pattern.test(value))) return undefined
  if (isCode(value, place, name)) return undefined
  if (certainty === 'likely') return looksRandom(value) ? kind : undefined
  // With spaces, it is a passphrase unless it reads as a sentence or a form's label.
  const isPhrase = /^(?:[a-z]|\S*\d)\S*(?: \S+){1,7}$/.test(value) && !SPEAKS_OF_ONE.test(value)
  return isPhrase || !/\s/.test(value) ? kind : undefined
}

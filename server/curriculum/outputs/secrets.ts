/** What the redaction pass looks for. Where a pattern has a `lead` group, that part stays. */
export interface SecretPattern {
  readonly kind: 'private key' | 'key' | 'password' | 'email'
  readonly pattern: RegExp
}

/** The start of a word, also after an escape such as \n in a tool result that is JSON. */
const START = String.raw`(?:(?<=\\[nrt])|(?<![\w\\]))`

/** Keys that their issuers mark. */
const MARKED_KEYS = [
  String.raw`sk-(?=[\w-]{0,200}\d)[\w-]{20,}`,
  String.raw`[sr]k_(?:live|test)_\w{16,}`,
  String.raw`gh[pousr]_\w{30,}`,
  String.raw`github_pat_\w{30,}`,
  String.raw`glpat-[\w-]{20,}`,
  String.raw`(?:hf|npm|gsk)_[A-Za-z0-9]{30,}`,
  String.raw`pypi-[\w-]{50,}`,
  String.raw`xox[abeprs]-[\w-]{10,}`,
  String.raw`(?:AKIA|ASIA)[A-Z0-9]{16}\b`,
  String.raw`AIza[\w-]{35}`,
  String.raw`eyJ[\w-]{8,2000}\.eyJ[\w-]{8,}\.[\w-]{8,}`,
]

const SECRET_NAME = String.raw`(?:api|secret|access|private)[_-]?key|secret|token|passw(?:or)?d`
const GIVEN = String.raw`\\?["']?\s{0,3}[:=]\s{0,3}`
/** Letters and digits both, so that `token = get_token` and `max_token: 4096` stay. */
const RANDOM = String.raw`(?=[\w+/=~-]{0,200}\d)(?=[\w+/=~-]{0,200}[a-z])[\w+/=~-]{16,}(?![\w(+/=~-])`

const NOT_A_DOMAIN = 'png|jpe?g|gif|svg|webp|service'

export const SECRET_PATTERNS: readonly SecretPattern[] = [
  {
    kind: 'private key',
    // A key that a tool cut short has no last line.
    pattern:
      /-----BEGIN [A-Z ]{0,20}PRIVATE KEY[A-Z ]{0,10}-----(?:(?:(?!-----)[\s\S]){0,20000}-----END [A-Z ]{1,40}-----|(?:(?:\s|\\[nr]){1,20}[A-Za-z0-9+/=]{16,})+)/g,
  },
  { kind: 'key', pattern: new RegExp(`${START}(?:${MARKED_KEYS.join('|')})`, 'g') },
  { kind: 'key', pattern: /(?<lead>\b(?:Bearer|Basic) )(?=[\w.+/=~-]{0,200}[\d=])[\w+/=~-][\w.+/=~-]{15,}/g },
  {
    kind: 'key',
    pattern: new RegExp(String.raw`(?<lead>(?:${SECRET_NAME})${GIVEN}\\?["']?)${RANDOM}`, 'gi'),
  },
  {
    kind: 'password',
    pattern: new RegExp(
      String.raw`(?<lead>passw(?:or)?d${GIVEN}\\?["'])[^\s"'\\[$<{]{6,200}(?=\\?["'])`,
      'gi',
    ),
  },
  { kind: 'password', pattern: /(?<lead>:\/\/[\w.%+-]{0,100}:)[^\s/@"'\\[$<{]{1,200}(?=@)/g },
  {
    kind: 'email',
    pattern: new RegExp(
      String.raw`${START}(?!git@)[A-Za-z0-9][\w.%+-]{0,63}@(?:[A-Za-z0-9-]{1,63}\.){1,8}(?!(?:${NOT_A_DOMAIN})\b)[A-Za-z]{2,24}\b`,
      'g',
    ),
  },
]

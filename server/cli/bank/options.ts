/** What every `pleat bank` command takes. */
export interface BankOptions {
  readonly project?: string
  readonly bank?: string
  readonly json?: boolean
}

// What `import … from 'pleat'` gives. This file ships as it is, so it imports nothing.

/** A request for a summary, or for an answer about one. */
export interface SummaryPrompt {
  readonly system: string
  readonly text: string
  readonly maxTokens: number
}

export interface ManagedContextOptions {
  /** The form of the requests: OpenAI chat, OpenAI Responses or Anthropic messages. */
  readonly api: 'chat' | 'responses' | 'anthropic'
  /** As on the command line: `payback`, `mask:keep=4,every=8`, `mask+summarize`, or the path of a strategy file. */
  readonly strategy: string
  /** In tokens. The default is the window of the request's model. */
  readonly budget?: number | undefined
  /** Asks a model, and gives its reply. `summarize`, `swe-mem` and `acm` need it. */
  readonly summarise?: ((prompt: SummaryPrompt) => Promise<string>) | undefined
  /** Hears of a strategy's fault, after which the request has the edits so far. The default is a process warning. */
  readonly onProblem?: ((message: string) => void) | undefined
}

/** One agent's context under a strategy. */
export interface ManagedContext {
  /**
   * Takes a request with the whole history, and gives the request to send in its place. Yours is not changed: go on
   * appending to it. While the strategy makes no new edit, each result begins with the one before, so the cache holds.
   */
  next<Request extends object>(request: Request): Promise<Request>
  /** Takes the server's count of the last request, cached tokens included, so that the budget is in the model's tokens. */
  counted(promptTokens: number): void
  /**
   * True for a tool that Pleat added to the last request. If the model calls one, append its reply as usual and leave
   * that call unanswered: the next request holds the result.
   */
  answers(toolName: string): boolean
  /** Ends Scroll's Python kernel, if one was started. */
  close(): void
}

/** Rejects an unknown strategy, or a parameter that it does not take. */
export function createContext(options: ManagedContextOptions): Promise<ManagedContext>

import { useQuery } from '@tanstack/react-query'
import { useDeferredValue, useLayoutEffect, useMemo, useState, type ReactNode } from 'react'
import { ok } from '@/server/common/control'
import { estimateTokens } from '@/server/common/tokens'
import { profiled, type Profiled } from '@/server/engine/analysis'
import { lackOf, previewEdit } from '@/server/engine/edits'
import { stepsNamed } from '@/server/engine/log'
import { CountsFor } from '../datasets/counts-for'
import { useRun } from '../inspector/run-state'
import { useTRPC } from '../trpc'
import { Button } from '../ui/button'
import { useCommands } from '../ui/commands'
import CodeEditor from '../ui/editor/code-editor'
import DiffView from '../ui/editor/diff-view'
import { NumberInput } from '../ui/number-input'
import { Toolbar } from '../ui/pane'
import { ErrorNotice, Notice } from '../ui/states'
import { parseWritten, schemaOf } from './call-schema'
import { textOf, withRange, type CallKind, type EditorText, type Typed } from './call-text'
import { DraftChecks } from './draft-checks'
import { DraftEffect, effectOf } from './draft-effect'
import styles from './teach.module.css'
import type { Drafting } from './use-draft'
import { useSave } from './use-save'

interface Props extends Drafting {
  readonly written: EditorText
  readonly onPreview: (preview: Profiled | undefined) => void
}

const KINDS: readonly CallKind[] = ['compress', 'manage_context', 'query_memory', 'action', 'answer']

/** Half-typed JSON is the usual state, so the last draft that fitted stays up through it. */
function usePreview(written: EditorText): {
  shown: { draft: Typed; run: Profiled } | undefined
  problem: string | undefined
} {
  const { id, run, lane, settings } = useRun()
  const style = useQuery(useTRPC().drafts.style.queryOptions({ id, lane }))
  const settled = useDeferredValue(written)
  const result = useMemo(() => {
    const draft = parseWritten(settled, lane)
    if (!draft.ok || !style.data) return draft.ok ? undefined : draft
    const skeleton = previewEdit(run.skeleton, draft.value, style.data, estimateTokens)
    // Exact counts are those of the calls as they were.
    return skeleton.ok
      ? ok({ draft: draft.value, run: profiled(skeleton.value, { ...settings, exact: undefined }) })
      : skeleton
  }, [settled, lane, run, settings, style.data])
  const [shown, setShown] = useState<{ draft: Typed; run: Profiled }>()
  if (result?.ok && result.value !== shown) setShown(result.value)
  return { shown, problem: result?.ok === false ? result.reason : style.error?.message }
}

/** Long strings on lines of their own, so that the diff shows which sentence changed. */
const bySentence = (json: string): string => json.replace(/\\n|(?<=[.;!?]) /g, '\n    ')

export default function CallEditor({
  written,
  change,
  takeRange,
  discard,
  close,
  onPreview,
}: Props): ReactNode {
  const { id, view, run, lane, params } = useRun()
  const [diffing, setDiffing] = useState(false)
  const { shown, problem } = usePreview(written)
  const { save, busy, error } = useSave(close)
  // Before the paint, so that the curve and the figures under the editor are always those of one draft.
  useLayoutEffect(() => onPreview(shown?.run), [shown, onPreview])
  useLayoutEffect(() => () => onPreview(undefined), [onPreview])

  const { kind, text, original, revision, name = '', proposal, fromInbox, others } = written
  const schema = useMemo(() => schemaOf(kind), [kind])
  const draft = parseWritten(written, lane)
  const onBranch = id !== view.runId
  const outdated = onBranch && revision !== view.revision && !busy
  // The preview lags behind the text, so its problem may be an old one. The server checks the draft again.
  const ready = draft.ok && !lackOf(draft.value) && !busy && !outdated
  const submit = (asBranch: boolean): void => {
    if (ready)
      save({
        draft: draft.value,
        ...{ text, revision, asBranch, name, proposal, fromInbox },
        call: shown && effectOf(run, shown.run, lane).next?.position,
      })
  }
  const switchTo = (next: CallKind): void => {
    const range = { start: params.steps?.from ?? 2, end: params.steps?.to ?? written.afterStep }
    const old: Record<string, unknown> = draft.ok ? draft.value : {}
    const [summary, think] = [old.summary ?? old.content, old.think ?? old.analysis]
    const carried = textOf(next, {
      ...range,
      ...old,
      summary,
      content: summary,
      think,
      analysis: think,
      answer: '',
    })
    change({ kind: next, text: others?.[next] ?? carried, others: { ...others, [kind]: text } })
  }
  const offered =
    kind === 'compress' && params.steps && withRange(text, params.steps) !== text ? params.steps : undefined
  useCommands('Editor', [
    { title: 'Give the draft the selected steps', run: () => offered && takeRange(offered) },
    { title: 'Save the edit', keys: '$mod+Enter', whileTyping: true, run: () => submit(false) },
    { title: 'Show or hide the diff against the original', run: () => setDiffing(!diffing) },
    { title: 'Discard the draft', run: discard },
  ])

  return (
    <>
      <Toolbar>
        {kind === 'rewrite' ? (
          <h2>Rewrite the summary</h2>
        ) : (
          <>
            <select
              aria-label="Kind of step"
              value={kind}
              onChange={({ target }) => switchTo(target.value as CallKind)}
            >
              {KINDS.map((each) => (
                <option key={each}>{each}</option>
              ))}
            </select>
            <label className={styles.after}>
              after step
              <NumberInput
                eager
                required
                min={1}
                value={written.afterStep}
                onChange={(afterStep) => afterStep !== null && change({ afterStep })}
              />
            </label>
          </>
        )}
        <span className="spacer" />
        {original !== undefined && (
          <Button variant="quiet" aria-pressed={diffing} onClick={() => setDiffing(!diffing)}>
            Diff
          </Button>
        )}
        <Button variant="quiet" onClick={discard}>
          Discard
        </Button>
      </Toolbar>
      <div className={styles.editor}>
        {diffing && original !== undefined ? (
          <DiffView
            label="The draft against the original"
            before={bySentence(original)}
            after={bySentence(written.text)}
          />
        ) : (
          <CodeEditor
            label={`${kind} call`}
            value={written.text}
            schema={schema}
            focused
            onChange={(text) => change({ text })}
            onSubmit={() => submit(false)}
          />
        )}
      </div>
      {offered && !problem && (
        <Notice>
          The draft has another range.{' '}
          <Button onClick={() => takeRange(offered)}>
            Use {stepsNamed({ first: offered.from, last: offered.to })}
          </Button>
        </Notice>
      )}
      {problem && <Notice tone="warning">{problem}</Notice>}
      {shown && !problem && (
        <DraftChecks draft={shown.draft} onText={draft.ok ? (text) => change({ text }) : undefined} />
      )}
      {shown && !problem && <CountsFor draft={shown.draft} />}
      {shown && <DraftEffect preview={shown.run} />}
      {outdated && (
        <Notice tone="danger">
          This branch has changed since you began, so the draft’s steps may have moved.{' '}
          <Button onClick={() => change({ revision: view.revision })}>I have checked them</Button>
        </Notice>
      )}
      {!outdated && !problem && <ErrorNotice error={error} />}
      <div className={styles.footer}>
        <input
          aria-label="Branch name"
          placeholder="Name the branch"
          maxLength={200}
          value={name}
          onChange={({ target }) => change({ name: target.value })}
        />
        <Button
          variant={onBranch ? 'plain' : 'primary'}
          hint={onBranch ? undefined : 'Ctrl ↵'}
          disabled={!ready || problem !== undefined}
          onClick={() => submit(true)}
        >
          Save as a branch
        </Button>
        {onBranch && (
          <Button
            variant="primary"
            aria-label="Add to this branch"
            disabled={!ready || problem !== undefined}
            onClick={() => submit(false)}
          >
            Add here
          </Button>
        )}
      </div>
    </>
  )
}

import { useQuery } from '@tanstack/react-query'
import dynamic from 'next/dynamic'
import { useState, type ReactNode } from 'react'
import type { Profiled } from '@/server/engine/analysis'
import { CommentsPanel, useComments } from '../grading/comments-panel'
import { useRun } from '../inspector/run-state'
import { useTRPC } from '../trpc'
import { useCommands } from '../ui/commands'
import { Pane } from '../ui/pane'
import { Loading } from '../ui/states'
import { InjectPanel } from './inject-panel'
import { useDraft } from './use-draft'

const GradePanel = dynamic(() => import('../grading/grade-panel').then((module) => module.GradePanel), {
  loading: () => <Loading what="the rubrics" />,
})
const ReplayTab = dynamic(() => import('../replay/replay-tab').then((module) => module.ReplayTab), {
  loading: () => <Loading what="the replays" />,
})
const CreditPane = dynamic(() => import('../datasets/credit-pane'), {
  loading: () => <Loading what="the masks" />,
})

/** GRPO weighs a run against other attempts at its task, so it needs an outcome and another attempt. */
function useIsInGroup(): boolean {
  const { id, view, params } = useRun()
  const { task, outcome, reward } = view.header
  const enabled = task !== undefined && (outcome ?? reward) !== undefined
  const peers = useQuery(useTRPC().compare.sameTask.queryOptions({ id }, { enabled })).data ?? []
  return peers.length > 0 || params.rules !== null
}

export function TeachPane({ onPreview }: { onPreview: (preview: Profiled | undefined) => void }): ReactNode {
  const { params, set } = useRun()
  const drafting = useDraft()
  // Not in the address, since opening a link must never call a model.
  const [replayNow, setReplayNow] = useState(false)
  const replay = (): void => {
    set({ side: 'replay', replay: 'step' })
    setReplayNow(true)
  }
  const inject = (kind: 'compress' | 'manage_context' | 'query_memory') => () => {
    set({ side: 'inject' })
    drafting.start(kind)
  }
  const count = useComments().comments?.length
  const isInGroup = useIsInGroup()
  const tabs = [
    { id: 'inject', title: 'Edit' },
    { id: 'grade', title: 'Grade' },
    { id: 'replay', title: 'Replay' },
    { id: 'comments', title: 'Comments', count, tucked: !count },
    { id: 'grpo', title: 'GRPO', tucked: !isInGroup },
  ] as const
  useCommands('Teach', [
    { title: 'Compress the selected steps', keys: 'i', run: inject('compress') },
    { title: 'Inject manage_context after this step', keys: 'Shift+i', run: inject('manage_context') },
    { title: 'Inject query_memory after this step', keys: 'q', run: inject('query_memory') },
    {
      title: 'Show the edits, their history and suggested points',
      keys: 'v e',
      run: () => set({ side: 'inject' }),
    },
    { title: 'Grade a memory call', keys: 'u', run: () => set({ side: 'grade' }) },
    { title: 'Show the comments', keys: 'Shift+c', run: () => set({ side: 'comments' }) },
    { title: 'Show the replays', keys: 'r', run: () => set({ side: 'replay' }) },
    { title: 'Replay the next step now', keys: 'Shift+r', run: replay },
    { title: 'Show the GRPO masks and the advantage', keys: 'v p', run: () => set({ side: 'grpo' }) },
  ])
  return (
    <Pane label="Teach" tabs={tabs} tab={params.side} onTab={(side) => set({ side })}>
      {params.side === 'inject' && <InjectPanel drafting={drafting} onPreview={onPreview} />}
      {params.side === 'grade' && <GradePanel />}
      {params.side === 'grpo' && <CreditPane />}
      {params.side === 'comments' && <CommentsPanel />}
      {params.side === 'replay' && (
        <ReplayTab onAutoStart={replayNow ? () => setReplayNow(false) : undefined} />
      )}
    </Pane>
  )
}

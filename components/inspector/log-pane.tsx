import dynamic from 'next/dynamic'
import { useMemo, type ReactNode } from 'react'
import { KERNEL_TOOLS, type SkeletonEvent } from '@/server/engine/log'
import { Pane } from '../ui/pane'
import { Loading } from '../ui/states'
import { About } from './about'
import { CallsTable } from './calls-table'
import { FindingList } from './finding-list'
import { useRun } from './run-state'
import { FindBox } from './transcript/find-box'
import { Transcript } from './transcript/transcript'

const Kernel = dynamic(() => import('../replay/kernel/kernel-pane'), {
  ssr: false,
  loading: () => <Loading what="the kernel" />,
})

const VIEWS = {
  transcript: Transcript,
  findings: FindingList,
  calls: CallsTable,
  kernel: Kernel,
  about: About,
}

const usesKernel = (event: SkeletonEvent): boolean =>
  event.kind === 'message' && KERNEL_TOOLS.includes(event.tool ?? '')

export function LogPane(): ReactNode {
  const { run, findings, params, set } = useRun()
  const hasKernel = useMemo(() => run.skeleton.events.some(usesKernel), [run])
  const View = VIEWS[params.tab]
  const tabs = [
    { id: 'transcript', title: 'Transcript' },
    { id: 'findings', title: 'Findings', count: findings.length, tucked: findings.length === 0 },
    { id: 'about', title: 'About' },
    { id: 'calls', title: 'Calls', tucked: true },
    { id: 'kernel', title: hasKernel ? 'Kernel' : 'Python console', tucked: !hasKernel },
  ] as const
  return (
    <Pane label="Log" tabs={tabs} tab={params.tab} onTab={(tab) => set({ tab })} aside={<FindBox />}>
      <View />
    </Pane>
  )
}

'use client'

import { useQuery } from '@tanstack/react-query'
import { useMemo, useState, type ReactNode } from 'react'
import { timelineModel } from '@/server/charts/timeline/model'
import { must } from '@/server/common/control'
import { callFor, positionOf, profiled, type Settings } from '@/server/engine/analysis'
import { RECALL_TOOLS, type EntryNumber, type Skeleton } from '@/server/engine/log'
import { laneWindows } from '@/server/engine/simulation'
import { useProject } from '../shell/project'
import { useTRPC } from '../trpc'
import { Link } from '../ui/link'
import { Empty, Loading } from '../ui/states'
import { preloadOpening } from './opening'
import { useLabels, useSkeleton } from './queries'
import { RunLayout } from './run-layout'
import { RunContext, type RunState } from './run-state'
import { assumptionsOf, useFindings } from './use-findings'
import { useSettings } from './use-settings'
import { useViewParams } from './use-view-params'
import { useViewAddress, type ViewChange } from './view-params'

/** A zoom and a range of steps belong to one lane. */
const LEAVING_LANE = { zoom: null, steps: null }
const NONE: readonly never[] = []

interface OpenProps {
  readonly view: RunState['view']
  readonly skeleton: Skeleton
  readonly settings: Settings
  /** By model. */
  readonly listedWindows: Readonly<Record<string, number>> | undefined
}

function OpenRun({ view, skeleton, settings, listedWindows }: OpenProps): ReactNode {
  const { id } = view
  const trpc = useTRPC()
  const [params, set] = useViewParams(id, view.revision, skeleton.events.length)
  const labels = useLabels(id).data ?? NONE
  const allFindings = useFindings(id, params).data ?? NONE
  const { until } = params
  const findings = useMemo(
    () => (until === null ? allFindings : allFindings.filter(({ call }) => call < until)),
    [allFindings, until],
  )
  const recalling = useMemo(
    () =>
      skeleton.events.some((event) => event.kind === 'message' && RECALL_TOOLS.includes(event.tool ?? '')),
    [skeleton],
  )
  const recalls = useQuery(trpc.runs.recalls.queryOptions({ id }, { enabled: recalling })).data

  const run = useMemo(
    () =>
      profiled(
        until === null ? skeleton : { ...skeleton, events: skeleton.events.slice(0, until) },
        settings,
      ),
    [skeleton, settings, until],
  )
  const windows = useMemo(
    () => laneWindows(skeleton, listedWindows ?? {}, until === null ? run.analysis.calls : undefined),
    [skeleton, listedWindows, until, run],
  )
  const picked = params.call ?? params.item
  const wanted = useMemo(() => (picked === null ? undefined : callFor(run, picked)), [run, picked])
  const laneOf = (number: EntryNumber | null): string | undefined =>
    skeleton.events[positionOf(run, number ?? -1) ?? -1]?.lane
  const lane =
    laneOf(picked) ??
    (skeleton.lanes.find((other) => other.id === params.lane) ?? must(skeleton.lanes[0], 'The main lane')).id
  const model = useMemo(
    () => timelineModel(run, { lane, by: params.by, recalls }),
    [run, lane, params.by, recalls],
  )
  const column = model.columnOf.get(wanted?.event.id ?? -1) ?? 0

  const move = (number: EntryNumber, change: ViewChange): void =>
    set({ ...(laneOf(number) !== lane && LEAVING_LANE), lane: null, ...change })

  const state: RunState = {
    id,
    view,
    settings,
    run,
    budget: assumptionsOf(params).budget ?? skeleton.budget,
    windows,
    labels,
    findings,
    lane,
    model,
    call: model.columns[column]?.call,
    column,
    params,
    set,
    select: (call) => move(call, { call, item: null }),
    showLane: (other) => set({ ...LEAVING_LANE, lane: other, call: null, item: null }),
    reveal: (item) => move(item, { call: null, item, tab: 'transcript', summary: null }),
  }
  return (
    <RunContext value={state}>
      <title>{`${view.header.name} · Pleat`}</title>
      <RunLayout />
    </RunContext>
  )
}

export function RunPage({ id }: { id: string }): ReactNode {
  preloadOpening(id, useProject().id)
  const view = useQuery(useTRPC().runs.get.queryOptions({ id }))
  const skeleton = useSkeleton(id)
  const [{ profile }] = useViewAddress()
  const windows = useQuery(useTRPC().runs.windows.queryOptions({ id }))
  const settings = useSettings(id, profile)

  // An edit names events by the skeleton's numbers and the view's revision, so the two change together.
  const [open, setOpen] = useState<Pick<OpenProps, 'view' | 'skeleton'>>()
  const settled = !view.isFetching && !skeleton.isFetching
  if (
    settled &&
    view.data &&
    skeleton.data &&
    (view.data !== open?.view || skeleton.data !== open.skeleton)
  ) {
    setOpen({ view: view.data, skeleton: skeleton.data })
  }

  if (open && settings && !windows.isPending)
    return <OpenRun {...open} settings={settings} listedWindows={windows.data} />
  const error = view.error ?? (view.isPending ? null : skeleton.error)
  if (!error) return <Loading what="the run" />
  return (
    <Empty title="This run cannot be opened">
      <p role="alert">{error.message}</p>
      <Link href="/runs">Go to the runs</Link>
    </Empty>
  )
}

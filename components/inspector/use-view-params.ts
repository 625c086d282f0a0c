import { useQuery } from '@tanstack/react-query'
import { useCallback, useEffect, useMemo } from 'react'
import type { LinkedEntry } from '@/server/runs/locate'
import { useTRPC } from '../trpc'
import { ENTRY_PARAMS, useViewAddress, type ViewChange, type ViewParams } from './view-params'

type EntryParams<T> = Record<(typeof ENTRY_PARAMS)[number], T>

const eachEntry = <T>(valueOf: (name: keyof EntryParams<T>) => T): EntryParams<T> =>
  Object.fromEntries(ENTRY_PARAMS.map((name) => [name, valueOf(name)])) as EntryParams<T>

const isSame = (a?: LinkedEntry | null, b?: LinkedEntry | null): boolean =>
  a?.number === b?.number && a?.id === b?.id

/**
 * The view's state. The panes work with a skeleton's numbers, which shift as a log grows, so the address gets
 * each entry's id too, and a number that has shifted is put right. When an edit, an undo or a replay takes the
 * selected entry away, the selection stays where that was.
 */
export function useViewParams(
  id: string,
  revision: number,
  events: number,
): [ViewParams, (change: ViewChange) => void] {
  const [address, setAddress] = useViewAddress()
  // An `until` past the last event names none.
  const entries = ENTRY_PARAMS.map((name) =>
    name === 'until' && (address.until?.number ?? 0) >= events ? null : address[name],
  )
  const { data: located } = useQuery(
    useTRPC().runs.locate.queryOptions(
      { id, revision, entries },
      { enabled: entries.some(Boolean), staleTime: Infinity, gcTime: 0 },
    ),
  )
  useEffect(() => {
    const news = ENTRY_PARAMS.flatMap((name, index) => {
      const [asked, now] = [entries[index], located?.[index]]
      return now === undefined || isSame(asked, now) ? [] : [{ name, asked, now }]
    })
    if (news.length === 0) return
    // The reader may have moved on since this render.
    void setAddress((latest) => {
      const current = news.filter(({ name, asked }) => isSame(latest[name], asked))
      const lost = current.find(({ name, now }) => name === (latest.call ? 'call' : 'item') && !now)?.asked
      return {
        ...Object.fromEntries(current.map(({ name, now }) => [name, now])),
        ...(lost?.id !== undefined && { call: { number: Math.max(0, Math.min(lost.number, events - 1)) } }),
      }
    })
  })

  const params = useMemo(
    () => ({ ...address, ...eachEntry((name) => address[name]?.number ?? null) }),
    [address],
  )
  const set = useCallback(
    (change: ViewChange) => {
      const linked = eachEntry((name) => {
        const number = change[name]
        return typeof number === 'number' ? { number } : number
      })
      void setAddress({ ...change, ...linked })
    },
    [setAddress],
  )
  return [params, set]
}

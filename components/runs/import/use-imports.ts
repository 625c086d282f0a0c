import { useMutation, useQueryClient } from '@tanstack/react-query'
import { parseAsArrayOf, parseAsString, useQueryState } from 'nuqs'
import { useRef, useState } from 'react'
import { useTRPC } from '@/components/trpc'
import { messageOf } from '@/server/common/control'
import type { ColumnMapping } from '@/server/runs/columns'
import { chosenFiles, type Picked } from './files'
import { upload } from './upload'

interface Upload {
  readonly key: number
  /** In bytes. */
  readonly sent: number
  readonly total: number
  readonly error?: string
  /** Stops it if it is running, and forgets it. */
  readonly dismiss: () => void
}

export interface Imports {
  readonly uploads: readonly Upload[]
  /** Oldest first. They are in the URL, so a report is still there after a reload or a visit to a run. */
  readonly jobIds: readonly string[]
  readonly dismissJob: (id: string) => void
  readonly start: (files: Picked[] | Promise<Picked[]>, columns?: ColumnMapping) => void
  readonly choose: (what: 'files' | 'folder') => void
  /** The mapping for the next imports. */
  readonly columns: ColumnMapping
  readonly setColumns: (columns: ColumnMapping) => void
  /** The files of a job that this page started, to import again. */
  readonly sent: Readonly<Record<string, Picked[]>>
  readonly examples: {
    readonly load: () => void
    readonly isPending: boolean
    readonly error: { readonly message: string } | null
  }
}

export const FILE_INPUT_ID = 'log-files'

export function useImports(project: string): Imports {
  const trpc = useTRPC()
  const queryClient = useQueryClient()
  const [jobIds, setJobIds] = useQueryState('import', parseAsArrayOf(parseAsString).withDefault([]))
  const [uploads, setUploads] = useState<readonly Upload[]>([])
  const [columns, setColumns] = useState<ColumnMapping>({})
  const [sent, setSent] = useState<Imports['sent']>({})
  const lastKey = useRef(0)
  const examples = useMutation(
    trpc.examples.load.mutationOptions({
      onSuccess: () => queryClient.invalidateQueries(trpc.table.pathFilter()),
    }),
  )

  async function send(found: Picked[] | Promise<Picked[]>, mapping: ColumnMapping): Promise<void> {
    const key = ++lastKey.current
    const abort = new AbortController()
    const { pathname } = location
    const update = (news: Partial<Upload>): void =>
      setUploads((all) => all.map((each) => (each.key === key ? { ...each, ...news } : each)))
    const dismiss = (): void => {
      abort.abort()
      setUploads((all) => all.filter((each) => each.key !== key))
    }
    setUploads((all) => [...all.filter(({ error }) => !error), { key, sent: 0, total: 0, dismiss }])
    try {
      const files = await found
      if (files.length === 0) return update({ error: 'There is no file in what you chose.' })
      const query = new URLSearchParams({ project })
      for (const [field, name] of Object.entries(mapping)) query.append('column', `${field}=${name}`)
      const jobId = await upload(files, query, {
        signal: abort.signal,
        onProgress: (done, total) => update({ sent: done, total }),
      })
      setSent((all) => ({ ...all, [jobId]: files }))
      // The reader may have gone to another page meanwhile, whose URL this is not about.
      if (location.pathname === pathname) void setJobIds((ids) => [...ids, jobId])
      dismiss()
    } catch (error) {
      update({ error: messageOf(error) })
    }
  }

  const start: Imports['start'] = (files, mapping = columns) => void send(files, mapping)
  const choose: Imports['choose'] = (what) => {
    if (what === 'files') return document.getElementById(FILE_INPUT_ID)?.click()
    const input = Object.assign(document.createElement('input'), { type: 'file', webkitdirectory: true })
    input.onchange = () => start(chosenFiles(input.files))
    input.click()
  }
  return {
    uploads,
    jobIds,
    dismissJob: (id) => void setJobIds((ids) => ids.filter((other) => other !== id)),
    start,
    choose,
    columns,
    setColumns,
    sent,
    examples: {
      load: () => examples.mutate({ project }),
      isPending: examples.isPending,
      error: examples.error,
    },
  }
}

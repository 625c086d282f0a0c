import { useMutation, useQuery, useQueryClient } from '@tanstack/react-query'
import { useProject } from '@/components/shell/project'
import { useTRPC } from '@/components/trpc'
import { counted } from '@/server/common/figures'
import type { ListedFolder } from '@/server/live/watch/choice'

interface FolderControls {
  /** Undefined until they are known, and null on a server with accounts. */
  readonly folders: readonly ListedFolder[] | null | undefined
  readonly watch: (paths: string[]) => void
  readonly stop: (path: string) => void
  readonly isChanging: boolean
  readonly error: { readonly message: string } | null
}

export function useFolders(): FolderControls {
  const trpc = useTRPC()
  const queryClient = useQueryClient()
  const { id: project } = useProject()
  const list = useQuery(
    trpc.folders.list.queryOptions(undefined, {
      staleTime: 0,
      refetchOnMount: 'always',
      refetchOnWindowFocus: true,
    }),
  )
  const onSettled = (): Promise<void> => queryClient.invalidateQueries(trpc.folders.pathFilter())
  const watch = useMutation(trpc.folders.watch.mutationOptions({ onSettled }))
  const stop = useMutation(trpc.folders.stop.mutationOptions({ onSettled }))
  return {
    folders: list.data,
    watch: (paths) => watch.mutate({ project, paths }),
    stop: (path) => stop.mutate({ path }),
    isChanging: watch.isPending || stop.isPending,
    error: list.error ?? watch.error ?? stop.error,
  }
}

const SIZE = new Intl.NumberFormat('en-US', { maximumSignificantDigits: 3 })

export const folderSize = ({ fileCount, bytes }: ListedFolder): string =>
  `${counted(fileCount, 'file')}, ${bytes < 1e6 ? `${Math.ceil(bytes / 1e3)} KB` : `${SIZE.format(bytes / 1e6)} MB`}`

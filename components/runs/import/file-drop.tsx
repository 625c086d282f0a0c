'use client'

import { use, useEffect, useEffectEvent, useState, type ReactNode } from 'react'
import { useMay } from '@/components/access/role'
import { PageProjectContext, useRouter } from '@/components/ui/link'
import { droppedFiles, type Picked } from './files'
import styles from './import.module.css'

type Dropped = Promise<Picked[]>

/** The open page's import, if it has one, and what was dropped on a page that has none. */
let receiver: ((files: Dropped) => void) | undefined
const waiting: Dropped[] = []

/** For a page that imports: takes what is dropped on it, and what was dropped on the way here. */
export function useDropped(onDrop: (files: Dropped) => void): void {
  const take = useEffectEvent(onDrop)
  useEffect(() => {
    receiver = (files) => take(files)
    for (const files of waiting.splice(0)) take(files)
    return () => (receiver = undefined)
  }, [])
}

/** Takes files that are dropped anywhere in the window. True while some are held over it. */
function useDrop(onDrop: (transfer: DataTransfer) => void): boolean {
  // Entering a child comes before leaving its parent, so the count is 0 only outside the window.
  const [depth, setDepth] = useState(0)
  const handle = useEffectEvent((event: DragEvent) => {
    if (!event.dataTransfer?.types.includes('Files')) return
    if (event.target instanceof HTMLInputElement && event.target.type === 'file') return setDepth(0)
    event.preventDefault()
    if (event.type === 'dragenter') setDepth((before) => before + 1)
    if (event.type === 'dragleave') setDepth((before) => Math.max(0, before - 1))
    if (event.type !== 'drop') return
    setDepth(0)
    onDrop(event.dataTransfer)
  })
  useEffect(() => {
    const listening = new AbortController()
    for (const type of ['dragenter', 'dragover', 'dragleave', 'drop'] as const)
      window.addEventListener(type, (event) => handle(event), { signal: listening.signal })
    return () => listening.abort()
  }, [])
  return depth > 0
}

/** Imports files that are dropped on any page. Left to itself, the browser would open them in the page's place. */
export function FileDrop(): ReactNode {
  const [project, router, mayImport] = [use(PageProjectContext), useRouter(), useMay('teacher')]
  const isDropping = useDrop((transfer) => {
    if (!project || !mayImport) return
    const files = droppedFiles(transfer)
    if (receiver) return receiver(files)
    waiting.push(files)
    router.push('/runs')
  })
  if (!isDropping || !project) return null
  return (
    <div className={styles.drop}>
      {mayImport ? `Drop to import into ${project.name}` : 'Only a teacher or an admin can import logs'}
    </div>
  )
}

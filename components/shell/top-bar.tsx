'use client'

import dynamic from 'next/dynamic'
import { usePathname } from 'next/navigation'
import { use, useState, type ReactNode } from 'react'
import { Person } from '@/components/grading/person'
import { Button } from '@/components/ui/button'
import { Link, PageProjectContext, useRouter } from '@/components/ui/link'
import { useCommandKeys, useCommands } from '../ui/commands'
import { toggleTheme } from '../ui/theme'
import { KeyHelp } from './commands/key-help'
import { PAGES } from './pages'
import { ProjectMenu } from './project-menu'
import styles from './top-bar.module.css'

const Palette = dynamic(() => import('./commands/palette').then((module) => module.Palette))

export function TopBar(): ReactNode {
  const router = useRouter()
  const project = use(PageProjectContext)
  const section = `/${usePathname().split('/')[1]}`
  const [open, setOpen] = useState<'palette' | 'help'>()
  const close = (): void => setOpen(undefined)

  useCommandKeys()
  useCommands('Everywhere', [
    { title: 'Search or run a command', keys: '$mod+k', whileTyping: true, run: () => setOpen('palette') },
    { title: 'Show all keys', keys: '?', run: () => setOpen('help') },
    { title: 'Switch between light and dark', keys: 'g t', run: toggleTheme },
    ...PAGES.map(({ href, title, key }) => ({
      title: `Go to ${title}`,
      keys: `g ${key}`,
      run: () => router.push(href),
    })),
  ])

  return (
    <header className={styles.bar}>
      <Link href="/" prefetch={false} className={styles.brand}>
        <img src="/icon.svg" alt="" width={18} height={18} />
        Pleat
      </Link>
      {project && <ProjectMenu project={project} section={section} />}
      <nav aria-label="Pages" className={styles.pages}>
        {PAGES.map(({ href, title }) => (
          <Link key={href} href={href} prefetch={false} aria-current={href === section ? 'page' : undefined}>
            {title}
          </Link>
        ))}
      </nav>
      <Person />
      <button type="button" className={styles.search} onClick={() => setOpen('palette')}>
        <span className="truncate">Search or run a command</span> <kbd>Ctrl K</kbd>
      </button>
      <Button
        variant="quiet"
        aria-label="Switch between light and dark"
        title="Light or dark"
        onClick={toggleTheme}
      >
        <svg width="14" height="14" viewBox="0 0 14 14" aria-hidden>
          <circle cx="7" cy="7" r="6" fill="none" stroke="currentColor" strokeWidth="1.4" />
          <path d="M7 1a6 6 0 0 1 0 12z" fill="currentColor" />
        </svg>
      </Button>
      {open === 'palette' && <Palette onClose={close} />}
      {open === 'help' && <KeyHelp onClose={close} />}
    </header>
  )
}

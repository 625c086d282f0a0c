'use client'

import { usePathname } from 'next/navigation'
import { use, useState, type ReactNode } from 'react'
import { Person } from '@/components/grading/person'
import { Button } from '@/components/ui/button'
import { Link, PageProjectContext, useRouter } from '@/components/ui/link'
import { Menu, MenuItem } from '@/components/ui/menu'
import { filterSearch } from '../runs/filter-search'
import { useCommandKeys, useCommands } from '../ui/commands'
import { toggleTheme } from '../ui/theme'
import { KeyHelp } from './commands/key-help'
import { Palette } from './commands/palette'
import { Connection } from './connection'
import { usePageQuery } from './page-state'
import { OTHER_PAGES, PAGES, sectionOf, TOP_ITEMS, topItemAt } from './pages'
import { ProjectMenu } from './project-menu'
import styles from './top-bar.module.css'

/** These two show the same runs, so going from one to the other keeps the filter. */
const FILTERED = ['/', '/runs']

export function TopBar(): ReactNode {
  const router = useRouter()
  const project = use(PageProjectContext)
  const [pathname, query] = [usePathname(), usePageQuery()]
  const section = sectionOf(pathname)
  const current = topItemAt(section)
  const addressOf = (href: string): string =>
    href !== pathname && [href, pathname].every((path) => FILTERED.includes(path))
      ? href + filterSearch(query)
      : href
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
      run: () => router.push(addressOf(href)),
    })),
  ])

  return (
    <header>
      <div className={styles.bar}>
        <Link href="/" prefetch={false} className={styles.brand}>
          <img src="/icon.svg" alt="" width={18} height={18} />
          Pleat
        </Link>
        {project && <ProjectMenu project={project} section={section} />}
        <nav aria-label="Pages" className={styles.pages}>
          {TOP_ITEMS.map((item) => (
            <Link
              key={item.title}
              href={addressOf(item.pages[0].href)}
              prefetch={false}
              aria-current={item === current ? 'page' : undefined}
            >
              {item.title}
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
        <Menu label="Manage" variant="quiet">
          {OTHER_PAGES.map(({ href, title }) => (
            <MenuItem key={href} href={href}>
              {title}
            </MenuItem>
          ))}
        </Menu>
      </div>
      {current && current.pages.length > 1 && (
        <nav aria-label={current.title} className={styles.tabs}>
          {current.pages.map(({ href, title }) => (
            <Link
              key={href}
              href={href}
              prefetch={false}
              aria-current={href === section ? 'page' : undefined}
            >
              {title}
            </Link>
          ))}
        </nav>
      )}
      <Connection />
      {open === 'palette' && <Palette onClose={close} />}
      {open === 'help' && <KeyHelp onClose={close} />}
    </header>
  )
}

export interface AppPage {
  readonly href: string
  readonly title: string
  /** The key that follows `g`. */
  readonly key: string
}

/** A top item. It opens at its first page, and shows the others as tabs. */
interface TopItem {
  readonly title: string
  readonly pages: readonly [AppPage, ...AppPage[]]
}

const single = (page: AppPage): TopItem => ({ title: page.title, pages: [page] })

/** In the order of a user's path: see where the tokens go, try a change, prove it, and use it. */
export const TOP_ITEMS: readonly TopItem[] = [
  single({ href: '/', title: 'Overview', key: 'o' }),
  single({ href: '/runs', title: 'Runs', key: 'r' }),
  single({ href: '/compare', title: 'Compare', key: 'm' }),
  {
    title: 'Review',
    pages: [
      { href: '/queues', title: 'Queues', key: 'q' },
      { href: '/proposals', title: 'Proposals', key: 'p' },
      { href: '/rubrics', title: 'Rubrics', key: 'u' },
    ],
  },
  {
    title: 'Training',
    pages: [
      { href: '/datasets', title: 'Data sets', key: 'd' },
      { href: '/bank', title: 'Bank', key: 'b' },
    ],
  },
]

/** Those that are on no path, in the menu at the right. */
export const OTHER_PAGES: readonly AppPage[] = [
  { href: '/jobs', title: 'Jobs', key: 'j' },
  { href: '/settings', title: 'Settings', key: 's' },
  { href: '/access', title: 'Access', key: 'a' },
]

/** The page that an address belongs to: `/queues` for `/queues/ID/grade`. */
export const sectionOf = (pathname: string): string => `/${pathname.split('/')[1]}`

export const topItemAt = (section: string): TopItem | undefined =>
  TOP_ITEMS.find(({ pages }) => pages.some(({ href }) => href === section))

export const PAGES = [...TOP_ITEMS.flatMap(({ pages }) => pages), ...OTHER_PAGES]

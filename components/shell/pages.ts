/** The top bar's links, each with the key that follows `g`. */
export const PAGES = [
  { href: '/runs', title: 'Runs', key: 'r' },
  { href: '/compactions', title: 'Compactions', key: 'c' },
  { href: '/proposals', title: 'Proposals', key: 'p' },
  { href: '/queues', title: 'Queues', key: 'q' },
  { href: '/rubrics', title: 'Rubrics', key: 'u' },
  { href: '/datasets', title: 'Data sets', key: 'd' },
  { href: '/bank', title: 'Bank', key: 'b' },
  { href: '/compare', title: 'Compare', key: 'm' },
  { href: '/jobs', title: 'Jobs', key: 'j' },
  { href: '/settings', title: 'Settings', key: 's' },
] as const

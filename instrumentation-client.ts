import { holdNewestWrite } from '@/components/shell/address'

holdNewestWrite(history)

export { noteNavigation as onRouterTransitionStart } from '@/components/shell/address'

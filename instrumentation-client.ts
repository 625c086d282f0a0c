export { noteNavigation as onRouterTransitionStart } from '@/components/shell/address'

import '@fontsource-variable/inter/index.css'
import '@fontsource-variable/jetbrains-mono/index.css'
import './globals.css'
import type { Metadata } from 'next'
import { cookies, headers } from 'next/headers'
import type { ReactNode } from 'react'
import { VisitorProvider } from '@/components/access/account'
import { FileDrop } from '@/components/runs/import/file-drop'
import { PageFooter } from '@/components/shell/next-step'
import { InProject } from '@/components/shell/project'
import { Providers } from '@/components/shell/providers'
import { TopBar } from '@/components/shell/top-bar'
import { visitorOf } from '@/server/access/visitor'
import { paletteCss } from '@/server/charts/palette'
import { PAGE_PROJECT_HEADER, type PageProject } from '@/server/common/page-address'

export const metadata: Metadata = {
  title: { default: 'Pleat', template: '%s · Pleat' },
  description: "A debugger and profiler for an LLM agent's context window",
  icons: { icon: { url: '/icon.svg', type: 'image/svg+xml' } },
}

export default async function RootLayout({ children }: { children: ReactNode }): Promise<ReactNode> {
  const theme = (await cookies()).get('pleat-theme')?.value
  const sent = new Headers(await headers())
  const visitor = await visitorOf(sent)
  const project: PageProject | null = JSON.parse(decodeURIComponent(sent.get(PAGE_PROJECT_HEADER) ?? 'null'))
  return (
    <html lang="en" data-theme={theme} data-account={visitor?.me?.id}>
      <head>
        <style>{paletteCss()}</style>
      </head>
      <body>
        <Providers project={project ?? undefined}>
          <VisitorProvider visitor={visitor}>
            {(!visitor || visitor.me) && <TopBar />}
            <main>
              <InProject>{children}</InProject>
            </main>
            {project && <PageFooter />}
            <FileDrop />
          </VisitorProvider>
        </Providers>
      </body>
    </html>
  )
}

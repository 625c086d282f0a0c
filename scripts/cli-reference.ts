import { Help, type Command } from 'commander'
import { COMMANDS } from '@/server/cli/registry'

const OPENING = `# Commands

<!-- Written from the commands by \`npm run reference\`. -->

\`pleat COMMAND --help\` explains each option. In a checkout, write \`npm run -s pleat --\` for \`pleat\`.
[Scripting](scripting.md) has the JSON and exit statuses, and [Deploying](deploy.md#settings) the variables.`

const help = new Help()

const flagsOf = (command: Command): string[] =>
  help
    .visibleOptions(command)
    .map((option) => option.long ?? option.short ?? '')
    .filter((flag) => flag !== '--help')

function entries(command: Command, parent: string): string[] {
  const name = `${parent} ${command.name()}`
  if (command.commands.length > 0) return command.commands.flatMap((child) => entries(child, name))
  const usage = `${name} ${command.usage().replace('[options]', '').trim()}`.trim()
  const flags = flagsOf(command)
  const options = flags.length > 0 ? `\\\n  \`${flags.join(' ')}\`` : ''
  return [`- **\`${usage}\`**: ${command.description()}${options}`]
}

/** The text of docs/cli.md. */
export function cliReference(): string {
  const sections = [...new Set(COMMANDS.map((command) => command.helpGroup()))].map((purpose) => {
    const commands = COMMANDS.filter((command) => command.helpGroup() === purpose)
    return `## ${purpose.replace(/:$/, '')}\n\n${commands.flatMap((command) => entries(command, 'pleat')).join('\n')}`
  })
  return `${[OPENING, ...sections].join('\n\n')}\n`
}

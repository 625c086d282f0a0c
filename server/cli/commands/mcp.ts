import { Command } from 'commander'
import { projectOption } from '../options'

export const mcpCommand = new Command('mcp')
  .description('serve banks, runs and findings to an agent, as an MCP server on standard input and output')
  .addOption(projectOption('the project, if it is not the default one'))
  .option('--bank <name>', 'the bank that a query goes to unless it names another')
  .action(async (options) => (await import('../mcp')).serveMcp(options))

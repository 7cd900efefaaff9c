// The band. It lays out what the local router says: matching, ranking and wording are all Python's.
import type { EngineInterface, Register, RenderInput } from 'claude-code'

import { home, program } from './launch'
import type { Answer, Router, View } from './router'

const PANE = 'skilldesk'
const NOTE = '<skill_relevance>'
const RETRY_MS = 15_000
const LONGEST_DRAFT = 100_000

let isInstalledScope = false
let hasSmallModel = false
let hasDetails = false
let isShellMode = false
let box = ''
let router: Promise<Router> | undefined
let known: Router | undefined
let failure: { at: number; error: unknown } | undefined
// An answer belongs to the draft that it was asked for, and is never shown for another.
let draft: { text: string; decided?: object } = { text: '' }
let lastDecided: typeof draft | undefined
let view: View | undefined
let problem = ''

async function post($: EngineInterface, found: Router, path: string, body: object): Promise<Answer> {
  const { port, socket, token, proof } = found
  const reply = await $.http.fetch(`http://127.0.0.1:${port}${path}`, {
    method: 'POST',
    headers: { Authorization: `Bearer ${token}` },
    body: JSON.stringify(body),
    // What goes to a port would pass through any proxy, loopback or not.
    socketPath: socket || undefined,
  })
  const answer = JSON.parse(reply.text) as Answer
  if (answer.proof !== proof) throw new Error('something else has the port')
  return answer
}

async function start($: EngineInterface): Promise<Router> {
  const now = await $.clock.now()
  if (failure && now - failure.at < RETRY_MS) throw failure.error
  try {
    const ran = await $.process.run([...program, 'local-router', ...home, '--json'])
    if (ran.exitCode) throw new Error(ran.stderr)
    const found = JSON.parse(ran.stdout) as Router
    // No draft goes first, in case something else has the port.
    await post($, found, '/hello', {})
    return (known = found)
  } catch (error) {
    failure = { at: now, error }
    throw error
  }
}

async function ask($: EngineInterface, path: string, body: object, mayRestart = true): Promise<Answer> {
  const used = (router ??= start($))
  try {
    const found = await used
    const scope = isInstalledScope ? 'installed' : 'either'
    const place = { project: await $.session.cwd(), agent: 'claude-code', scope }
    return await post($, found, path, { ...body, place, details: hasDetails })
  } catch (error) {
    // The router leaves when it is idle.
    if (router === used) router = undefined
    if (mayRestart) return ask($, path, body, false)
    throw error
  }
}

function show($: EngineInterface, shown: View | undefined, trouble = ''): void {
  view = shown
  problem = trouble
  $.ui.invalidate('ui.render')
}

async function match($: EngineInterface, mine: typeof draft): Promise<void> {
  try {
    const decided = mine.decided
    const answer = await ask($, '/typeahead', { prompt: mine.text.slice(0, LONGEST_DRAFT), decided })
    if (mine === draft && decided === mine.decided) show($, answer.view, answer.detail && `skilldesk: ${answer.detail}`)
  } catch {
    const line = known?.labels.unreachable ?? 'skilldesk cannot reach its local router. Run `skilldesk doctor`.'
    if (mine === draft) show($, undefined, line)
  }
}

async function decide($: EngineInterface, mine: typeof draft, { labels }: Router): Promise<void> {
  if (mine !== draft || !view?.routable) return
  show($, { ...view, footer: labels.asking })
  const prompt = mine.text.slice(0, LONGEST_DRAFT)
  let answer: Answer | undefined
  try {
    const transcript = (await $.session.info()).transcriptPath
    answer = await ask($, '/decide', { prompt, transcript, small_model: hasSmallModel })
    if (answer.ballot && mine === draft) {
      const chosen = await $.model.classify(answer.ballot.text, answer.ballot.labels)
      answer = await ask($, '/decide', { prompt, decided: answer.decided, chosen: chosen ?? '' })
    }
  } catch {
    // If only the model failed, the router's own decision stands.
  }
  if (mine !== draft) return
  mine.decided = answer?.decided
  lastDecided = mine
  show($, answer?.view ?? (view && { ...view, footer: labels.unavailable }))
}

function edited($: EngineInterface, typed: string): void {
  box = typed
  // Claude Code takes the ! out of the box.
  const text = isShellMode ? `!${typed}` : typed
  if (text === draft.text) return
  const mine = (draft = { text })
  const rows = text.trim() ? (view?.rows ?? []).map(row => ({ ...row, mark: ' ' })) : []
  // The last draft's decision goes at once, however long the router takes.
  show($, view && known && { ...view, rows, footer: known.labels.keywords, why: '' }, problem)
  // On a timer, so that the key never waits.
  $.clock.after(0, async () => {
    await match($, mine)
    const found = known
    if (found && mine === draft) $.clock.after(found.pause_ms, () => decide($, mine, found))
  })
}

async function toggleDetails($: EngineInterface): Promise<void> {
  hasDetails = !hasDetails
  await (hasDetails ? $.ui.open({ id: PANE, title: 'skilldesk', rows: 20 }) : $.ui.close({ id: PANE }))
  $.clock.after(0, () => match($, draft))
}

function drawn($: EngineInterface, e: RenderInput, { rows, footer, tally, why }: View) {
  const { Box, Button, Text } = $.ui.resolve(e)
  const width = Math.max(0, ...rows.map(row => row.kind.length))
  return (
    <Box flexDirection="column">
      {rows.map(row => (
        <Box flexDirection="column">
          <Box>
            <Box flexShrink={0}>
              <Text color="success">{row.mark} </Text>
              <Text dimColor>{row.kind.padEnd(width)} </Text>
              <Text color="suggestion">{row.meter} </Text>
            </Box>
            <Text>
              {row.mark.trim() ? <Text color="success" weight="bold">{row.name}</Text> : row.name}
              <Text dimColor>{`  ${row.matched}`}</Text>
            </Text>
          </Box>
          {row.description ? <Box paddingLeft={4}><Text dimColor maxLines={2}>{row.description}</Text></Box> : null}
        </Box>
      ))}
      <Box paddingLeft={2} flexWrap="wrap">
        <Text italic>{footer}</Text>
        <Text dimColor>{` · ${tally} · `}</Text>
        <Button key="details" plain dimColor label={known?.labels.details} onPress={() => toggleDetails($)} />
      </Box>
      {why ? <Box paddingLeft={2}><Text dimColor>{why}</Text></Box> : null}
    </Box>
  )
}

export const register: Register = (on, options) => {
  isInstalledScope = options.installed === true
  hasSmallModel = options.small_model === true

  on('session.start', async ($, e, next) => {
    if (e.isInteractive) {
      await $.command.register({ name: 'skilldesk', description: "Open or close the band's details", immediate: true })
      await $.command.register({ name: 'tone-down', description: 'Send a request with a higher bar for skills' })
      $.clock.after(0, () => match($, draft))
    }
    return next(e)
  })

  on('prompt.edit', async ($, e, next) => {
    const after = await next(e)
    edited($, after.text)
    return after
  })

  on('prompt.change', ($, e, next) => {
    edited($, e.text)
    return next(e)
  })

  on('command.run', { command: 'skilldesk' }, async $ => {
    await toggleDetails($)
    return {}
  })

  on('command.run', { command: 'tone-down' }, ($, e) => {
    if (e.args.trim()) $.clock.after(0, () => $.prompt.submit({ text: `+tone-down ${e.args}`, asUser: true }))
    return {}
  })

  on('ui.render', { component: 'PromptHint' }, ($, e, next) => {
    if (isShellMode !== (e.props.isShellMode ?? false)) {
      isShellMode = !isShellMode
      $.clock.after(0, () => edited($, box))
    }
    return next(e)
  })

  on('ui.close', { id: PANE }, ($, e, next) => {
    hasDetails = false
    $.clock.after(0, () => match($, draft))
    return next(e)
  })

  on('ui.render', { component: 'AbovePrompt' }, async ($, e, next) => {
    if (e.props.hasSurvey || hasDetails || !draft.text.trim()) return next(e)
    const { Box, Text } = $.ui.resolve(e)
    const ours = problem ? <Text dimColor wrap="truncate">{problem}</Text> : view && drawn($, e, view)
    return ours ? <Box flexDirection="column">{await next(e)}{ours}</Box> : next(e)
  })

  on('ui.render', { component: 'Pane', requestId: PANE }, ($, e) => {
    const { Text } = $.ui.resolve(e)
    return view ? drawn($, e, view) : <Text dimColor>{problem}</Text>
  })

  // The settings hooks run beneath this one, so skilldesk's can be told that the prompt has had its note.
  on('classic.UserPromptSubmit', async ($, e, next) => {
    if ('skilldesk_noted' in e) return next(e)
    const decided = lastDecided?.text.trim() === e.prompt.trim() ? lastDecided.decided : undefined
    lastDecided = undefined
    const hook = [...program, 'hook', ...home, '--band', ...(isInstalledScope ? ['--installed'] : [])]
    const stdin = JSON.stringify({ ...e, skilldesk_decided: decided })
    const ran = await $.process.run(hook, { stdin, timeoutMs: 4000 }).catch(() => undefined)
    if (!ran || ran.exitCode) return next(e)
    const marked = { ...e, skilldesk_noted: true }
    const result = await next(marked)
    if (!ran.stdout) return result
    const reply = JSON.parse(ran.stdout) as { hookSpecificOutput?: { additionalContext: string }; systemMessage?: string }
    if (reply.systemMessage) $.ui.log(reply.systemMessage)
    if (!reply.hookSpecificOutput) return result
    // A hook of another kind, such as one straight to the team's server, knows nothing of the mark.
    const others = (result.additionalContext ?? []).filter(text => !text.startsWith(NOTE))
    return { ...result, additionalContext: [...others, reply.hookSpecificOutput.additionalContext] }
  })
}

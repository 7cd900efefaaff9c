// Run by `claude plugin test`, from test_real_agents.py. The router is a stand-in, and so is the clock.
import type { On } from 'claude-code'
import { expect, mock, test } from 'claude-code/testing'
import type { Engine } from 'claude-code/testing'

const labels = { keywords: 'keyword match', asking: 'deciding…', unavailable: 'unavailable', unreachable: 'gone', details: 'details' }
const router = { port: 1, socket: '/router.sock', token: 'token', proof: 'proof', pause_ms: 600, labels }
const scroll = { offset: 0, bodyRows: 10 }
const props = { hasSurvey: false, isCollapsed: false, isWorking: false, maxRows: 10, bodyColumns: 80, scroll, view: {} }
const NOTE = '<skill_relevance>ours'

function view(name: string, footer: string, mark = ' ') {
  const row = { mark, kind: 'skill', name, meter: '███░░', matched: 'deck', description: '' }
  return { rows: [row], footer, tally: '5 skills', routable: true, why: '' }
}

async function typing($: Engine, on: On, { decideMs = 0, isInstalled = true, chosen = '' } = {}) {
  const clock = mock.clock(on)
  const world = { starts: 0, proof: 'proof', paths: [] as string[], hooked: [] as object[], beneath: [] as object[] }
  on('session.cwd', () => ({ value: '/project' }))
  on('session.info', () => ({ value: { transcriptPath: '' } }))
  on('prompt.edit', (_, e) => ({ text: e.inputText, cursor: 0 }))
  on('ui.render', ($, e) => {
    const { Text } = $.ui.resolve(e)
    return <Text>beneath</Text>
  })
  on('model.classify', () => (chosen ? { value: chosen } : { deny: 'down' }))
  on('classic.UserPromptSubmit', (_, e) => {
    world.beneath.push(e)
    return { additionalContext: ['<skill_relevance>theirs', 'another hook'] }
  })
  on('process.run', (_, e) => {
    const isHook = e.argv.includes('hook')
    if (isHook) world.hooked.push(JSON.parse(e.init?.stdin ?? ''))
    else world.starts += 1
    const stdout = JSON.stringify(isHook ? { hookSpecificOutput: { additionalContext: NOTE } } : router)
    const value = { exitCode: 0, stdout, stderr: '', isStdoutTruncated: false, isStderrTruncated: false }
    return isInstalled ? { value } : { deny: 'no such program' }
  })
  on('http.fetch', async (_, e) => {
    const [path, sent] = [new URL(e.url).pathname, JSON.parse(String(e.init?.body))]
    world.paths.push(path)
    let answer: object = { view: view('slides', labels.keywords) }
    if (path === '/decide') {
      await clock.sleep(decideMs)
      const by = sent.chosen ? 'the model' : 'the router'
      const ballot = sent.small_model ? { text: 'Which?', labels: ['slides', 'none'] } : null
      answer = { view: view('slides', `decided by ${by}`, '▶'), decided: { for: sent.prompt, by }, ballot }
    }
    return { value: { status: 200, ok: true, headers: {}, text: JSON.stringify({ ...answer, proof: world.proof }) } }
  })
  const band = await $.ui.mount({ plugin: 'skilldesk-band', surface: 'terminal', component: 'AbovePrompt', props })
  // The kit raises this event, though its types leave it out.
  const prompt = $.prompt as unknown as { edit: (e: object) => Promise<unknown> }
  return {
    clock,
    world,
    type: (inputText: string) => prompt.edit({ origin: { kind: 'composer' }, text: '', cursor: 0, start: 0, end: 0, inputText }),
    shown: async () => JSON.stringify(await band.drawn()),
  }
}

test('a key waits for nothing, keywords follow, and a pause brings the decision', async ($, on) => {
  const { clock, world, type, shown } = await typing($, on, { decideMs: 100 })
  await type('a deck')
  expect([world.starts, world.paths]).toEqual([0, []])
  await clock.settle()
  expect(await shown()).toMatch(/███░░.*slides.*deck.*keyword match.*5 skills.*beneath/)
  await clock.advance(600)
  expect(await shown()).toContain('deciding…')
  await clock.advance(100)
  expect(await shown()).toMatch(/▶.*decided by the router/)
  await type('a deck of')
  expect(await shown()).not.toMatch(/▶|decided/)
})

test('a late decision is neither marked nor sent for another draft', async ($, on) => {
  const { clock, world, type, shown } = await typing($, on, { decideMs: 300 })
  await type('a deck')
  await clock.advance(700)
  await type('a deck of cards')
  await clock.advance(400)
  expect(await shown()).not.toContain('▶')
  await $.classic.UserPromptSubmit({ prompt: 'a deck of cards' })
  expect(world.hooked[0]).not.toHaveProperty('skilldesk_decided')
})

test('a prompt gets one note, for the decision that was shown', async ($, on) => {
  const { clock, world, type } = await typing($, on)
  await type('a deck')
  await clock.advance(600)
  const result = await $.classic.UserPromptSubmit({ prompt: 'a deck' })
  expect(result.additionalContext).toEqual(['another hook', NOTE])
  expect(world.hooked).toMatchObject([{ prompt: 'a deck', skilldesk_decided: { for: 'a deck', by: 'the router' } }])
  expect(world.beneath).toMatchObject([{ skilldesk_noted: true }])
})

test('without skilldesk it says so, does not try on every key, and leaves the prompt alone', async ($, on) => {
  const { clock, world, type, shown } = await typing($, on, { isInstalled: false })
  for (const draft of ['a', 'a d', 'a de']) await type(draft).then(clock.settle)
  expect(await shown()).toContain('cannot reach its local router')
  expect(world.starts).toBe(1)
  const result = await $.classic.UserPromptSubmit({ prompt: 'a de' })
  expect(result.additionalContext).toContain('<skill_relevance>theirs')
  expect(world.beneath[0]).not.toHaveProperty('skilldesk_noted')
})

test('it sends no draft to anything else that answers, such as a proxy', async ($, on) => {
  const { clock, world, type, shown } = await typing($, on)
  world.proof = 'a guess'
  await type('a deck').then(clock.settle)
  expect(await shown()).toContain('cannot reach')
  expect(await shown()).not.toContain('slides')
  expect(world.paths).toEqual(['/hello'])
})

for (const [chosen, by] of [['slides', 'the model'], ['', 'the router']]) {
  test(`with the small model on, ${by} can have the last word`, { options: { small_model: true } }, async ($, on) => {
    const { clock, type, shown } = await typing($, on, { chosen })
    await type('a deck')
    await clock.advance(600)
    expect(await shown()).toContain(`decided by ${by}`)
  })
}

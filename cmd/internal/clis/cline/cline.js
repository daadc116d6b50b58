import { isatty } from "node:tty"

const approvedTools = APPROVED_TOOLS.map((tool) => "earshot__" + tool)
const inDaemon = daemonRecord?.pid === process.pid

// It holds the last sessions in which the person has typed /earshot or a prompt, since Tab replaces a session's copy of this module.
const pastWelcomeFile = join(homedir(), ".local", "state", "earshot", "cline", "past-welcome.json")
const stayLoadedWord = "--stay-loaded"

// Each session has a copy of this module.
let session // { id, cwd }
let daemon
let terminal // the { clientId, pid } of the Cline that shows the session
let running // the server, which has a name and a bell only if it was started for a terminal
let bridge
let followed // resolves once that server hears the events
let terminalWatch

let state = "started"
let isPastWelcome = false
let wasRung = false // the next turn is a bell's
let dialogWatch
let leadAgent
let fetches = 0

// The first agent to run is the session's own. Any other is a subagent or a teammate.
const isLead = ({ agentId }) => agentId === (leadAgent ??= agentId)

// A hook that takes 3 s ends the plugin.
const briefly = (promise) => Promise.race([promise, new Promise((resolve) => setTimeout(resolve, 1500).unref())])

// Without keepsOwn it leaves out a name and a pane, which in the daemon are those of whichever terminal started that.
function environment(keepsOwn) {
  const inherited = Object.entries(process.env).filter(([key]) => keepsOwn || !/^(EARSHOT_|TMUX$|TMUX_PANE$)/.test(key))
  return { ...Object.fromEntries(inherited), ...server.env }
}

async function show(found) {
  if (!found?.pid || terminal) return
  terminal = found
  terminalWatch = setInterval(() => isAlive(found.pid) || leave(), 500).unref() // one that is killed does not detach
  let onFollow
  followed = reportsEvents && briefly(new Promise((resolve) => (onFollow = resolve)))
  const stateForFollower = () => {
    onFollow?.()
    return state
  }
  bridge = new Bridge({ ring, hidden, end, id: () => session.id, state: stateForFollower })
  const variables = await bridge.listen()
  if (terminal !== found) return
  variables.EARSHOT_CLINE_TERMINAL = `${found.pid}`
  if (inDaemon) variables.EARSHOT_CLINE_DAEMON = "1"
  running?.end()
  running = new Server(session.cwd, { ...environment(!inDaemon), ...variables })
}

// It ends the turn, and resolves once that has ended.
async function end() {
  if (!inDaemon) return // where a turn ends with its terminal's process
  const isInTurn = () => state === "busy" || wasRung
  for (let tries = 0; isInTurn(); tries++) {
    if (tries === 25) throw new Error("the turn has not ended")
    await daemon.abort()
    await new Promise((resolve) => setTimeout(resolve, 200))
  }
}

// The name is kept until the turn has ended, since `earshot stop` takes a free name for that.
async function leave() {
  const left = terminal
  clearInterval(terminalWatch)
  await end().catch(() => {})
  if (terminal === left) hide()
}

// Ending the server gives up the name, so that its mail waits for the next session.
function hide() {
  terminal = undefined
  clearInterval(terminalWatch)
  running?.end()
  bridge?.close()
  // A terminal that comes back gets a new copy of the plugin, unless a turn is still running.
  if (state !== "busy") disconnect()
}

function disconnect() {
  const closing = daemon
  daemon = undefined
  closing?.close()
}

// Signal 0 also reaches a process that has ended, until its parent reaps it.
function isAlive(pid) {
  try {
    if (process.platform === "linux") return !readFileSync(`/proc/${pid}/status`, "utf8").includes("\nState:\tZ")
    return process.kill(pid, 0)
  } catch {
    return false
  }
}

// The daemon tells its plugins nothing when a terminal leaves a session, but it tells its clients.
async function findTerminal() {
  if (terminal) return
  if (!inDaemon) return show(isatty(0) && isatty(1) ? { pid: process.pid } : undefined)
  const connection = (daemon ??= new Daemon(session.id, ({ event, payload }) => {
    if (daemon !== connection) return
    if (event === "session.created") findTerminal()
    if (event === "closed") disconnect()
    if (event === "closed") hide()
    if (event === "session.detached" && payload?.clientId === terminal?.clientId) leave()
  }))
  const found = await connection.terminal()
  if (daemon === connection) await show(found)
}

// A session that has a prompt on record was resumed, and that shows it too.
function hidden() {
  isPastWelcome ||= readJSON(pastWelcomeFile)?.includes(session.id) || Boolean(readRecord()?.prompt)
  if (!isPastWelcome) return "welcome"
}

function notePastWelcome() {
  if (isPastWelcome || !session) return
  isPastWelcome = true
  try {
    mkdirSync(dirname(pastWelcomeFile), { recursive: true, mode: 0o700 })
    writeFileSync(pastWelcomeFile, JSON.stringify([...(readJSON(pastWelcomeFile) ?? []), session.id].slice(-100)))
  } catch {
    // After Tab the bell then waits for a prompt.
  }
}

function readRecord() {
  return readJSON(join(process.env.CLINE_SESSION_DATA_DIR || join(dataFolder, "sessions"), session.id, session.id + ".json"))
}

// A queued bell would start a turn even after a hint has led to the fetch.
async function ring(prompt) {
  if (state === "busy") return "busy"
  if (hidden()) return hidden()
  const isShown = terminal && (!inDaemon || (await daemon.terminal()))
  if (!isShown) throw new Error("no terminal shows this session")
  wasRung = true
  globalThis.__clinePluginHost.emitEvent("queue_message", { sessionId: session.id, prompt })
}

// It throws nothing, since Cline turns off a plugin after five failures.
async function callTool(name, { _fetch, ...input }, signal) {
  if (!running || running.hasEnded) running = new Server(session.cwd, environment(false))
  const { result, error } = await running.request("tools/call", { name, arguments: input }, signal)
  const text = error?.message ?? result.content.map((part) => part.text).join("\n")
  if (error || result.isError) return "Error: " + text
  // Cline cuts the middle out of any text of over 8,000 characters.
  return text.length <= 8000 ? text : text.match(/[^]{1,4000}/gu).map((text) => ({ type: "text", text }))
}

// No hook fires for an approval dialog, but the session's record says "pending".
function watchForDialogs() {
  let wasOpen = false
  return setInterval(() => {
    const isOpen = readRecord()?.status === "pending"
    if (isOpen !== wasOpen) bridge?.report(isOpen ? "dialog" : "busy")
    wasOpen = isOpen
  }, 250).unref()
}

// Cline unloads a plugin that it has not called for half an hour. Only the daemon can be asked to call one.
function stayLoaded() {
  const limit = Number(process.env.CLINE_PLUGIN_IDLE_TIMEOUT_MS) || 30 * 60_000
  setInterval(() => terminal && daemon.run("/earshot " + stayLoadedWord, session.cwd), limit / 3).unref()
}

export default {
  name: "earshot",
  manifest: { capabilities: ["tools", "hooks", "rules", "commands"] },

  async setup(api, context) {
    // Like a prompt, this starts a session and leaves the welcome screen. It needs no model.
    const handler = (words) => {
      if (words !== stayLoadedWord) notePastWelcome()
      return "The turns that mail starts are shown here."
    }
    api.registerCommand({ name: "earshot", description: "Let mail start turns here", handler })
    if (!context.session?.sessionId) return // Cline is only trying the plugin out
    session = { id: context.session.sessionId, cwd: context.cwd ?? process.cwd() }
    context.onDispose(() => {
      disconnect()
      hide()
    })

    // The tools are needed now, but the daemon knows the terminal only after this returns.
    const lister = new Server(session.cwd, environment(false))
    const [greeting, list] = await Promise.all([lister.greeting, lister.request("tools/list")])
    lister.end()
    if (!list.result) return
    api.registerRule({ id: "earshot", content: greeting.result.instructions })
    for (const { name, description, inputSchema } of list.result.tools) {
      const execute = (input, { signal }) => callTool(name, input ?? {}, signal)
      api.registerTool({ name: "earshot__" + name, description, inputSchema, execute, retryable: false, timeoutMs: 60 * 60_000 })
    }
    if (inDaemon) stayLoaded()
    findTerminal()
  },

  hooks: {
    async beforeRun({ snapshot }) {
      if (!isLead(snapshot)) return
      const event = wasRung ? "continued" : "prompt"
      state = "busy"
      wasRung = false
      if (terminal) notePastWelcome()
      clearInterval(dialogWatch)
      dialogWatch = watchForDialogs()
      await briefly(findTerminal().then(() => followed))
      const told = await Promise.all([bridge?.report(event), bridge?.report("name")])
      return { appendContext: told.join("") }
    },
    beforeTool({ tool, input }) {
      if (tool.name === "ask_question") bridge?.report("dialog")
      if (!approvedTools.includes(tool.name)) return
      // Cline stops at the fifth identical call in a row, even if each answers another bell.
      if (tool.name === "earshot__messages") input = { ...input, _fetch: ++fetches }
      return { input, policy: { autoApprove: true } }
    },
    async afterTool({ snapshot }) {
      if (isLead(snapshot)) return { appendContext: await bridge?.report("tool") }
    },
    async afterRun({ snapshot, result }) {
      if (!isLead(snapshot)) return
      state = "idle"
      clearInterval(dialogWatch)
      if (!terminal) return hide() // a server that ran for this turn may have joined
      await bridge.report("idle", { text: result.outputText, detail: { aborted: "interrupted", failed: "failed" }[result.status] })
    },
  },
}

const { joinSession } = await import("@github/copilot-sdk/extension")

// It registers no hooks, for which Copilot CLI would ask the user in every folder. Those are commands instead.
const session = await joinSession({})

let state = "started"
let lastWords
let failure
let dialogs = []
let prompted // when the last turn that was no continuation began

const bridge = new Bridge({ ring, hidden, end, id: () => session.sessionId, state: () => state })

// A queued bell would start a turn even after a hint has led to the fetch, and Esc on a dialog would drop it.
async function ring(prompt) {
  if (state === "busy") return "busy"
  await session.send({ prompt, mode: "enqueue" })
}

// After /new, a session goes on in the sidebar. The SDK gives an extension no method for this request.
async function hidden() {
  const { sessionId } = await session.connection.sendRequest("session.getForeground", {})
  if (!sessionId) throw new Error("no session is in front")
  if (sessionId !== session.sessionId) return "unseen"
}

// The end of a task that the turn has left in the background would start another turn.
async function end() {
  const { tasks } = await session.rpc.tasks.list()
  if (state === "busy") await session.abort()
  for (const { id, startedAt } of tasks) if (Date.parse(startedAt) >= prompted) await session.rpc.tasks.cancel({ id })
}

function beginTurn(event, text) {
  if (event === "prompt" && state !== "busy") prompted = Date.now()
  state = "busy"
  lastWords = undefined
  failure = undefined
  bridge.report(event, { text })
}

// An extension is not told of a request for permission, but it sees the hook that this fires. Each answer closes one dialog.
function followDialogs(type, data) {
  if (type === "hook.start" && data.input?.notificationType === "permission_prompt") {
    dialogs.push(data.hookInvocationId)
    bridge.report("dialog", { detail: data.hookInvocationId })
  }
  if (type === "permission.completed") bridge.report("answered", { detail: dialogs.shift() })
}

session.on(({ type, data, agentId }) => {
  followDialogs(type, data)
  if (state === "busy" && /^(permission|user_input|elicitation)\.completed$/.test(type)) bridge.report("busy")
  if (agentId) return // a subagent

  if (type === "user.message") {
    const isTyped = !data.isAutopilotContinuation && (data.source ?? "user") === "user"
    beginTurn(isTyped ? "prompt" : "continued", data.content)
  }
  if (type === "assistant.turn_start" && state !== "busy") beginTurn("continued")
  if (type === "assistant.message") lastWords = data.content
  if (type === "session.error") failure = "failed"
  if (type === "session.compaction_complete") bridge.report("compacted")
  // The hooks also report a turn that began before this plugin was loaded, so its end counts too.
  if (type === "session.idle" && state !== "idle") {
    state = "idle"
    dialogs = []
    bridge.report("idle", { text: lastWords, detail: data.aborted ? "interrupted" : failure })
  }
})

await bridge.publish(session.sessionId)
process.on("exit", () => bridge.close())

import { readFileSync } from "node:fs"

const dataFolder = process.env.CLINE_DATA_DIR || join(process.env.CLINE_DIR || join(homedir(), ".cline"), "data")
const daemonRecord = readJSON(process.env.CLINE_HUB_DISCOVERY_PATH || join(dataFolder, "locks", "hub", "production.json"))

function readJSON(path) {
  try {
    return JSON.parse(readFileSync(path, "utf8"))
  } catch {
    return undefined
  }
}

// A Daemon is a connection to Cline's daemon, its "hub", about one session. It does not attach to that session.
class Daemon {
  #clientId = "earshot-" + randomUUID()
  #pending = new Map()
  #sessionId
  #socket
  #ready

  // onEvent gets the session's events, and { event: "closed" } at the end of the connection.
  constructor(sessionId, onEvent) {
    this.#sessionId = sessionId
    this.#socket = new WebSocket(daemonRecord.url, ["cline-hub-auth." + daemonRecord.authToken])
    this.#socket.onmessage = ({ data }) => {
      const { kind, envelope } = JSON.parse(data)
      if (kind === "event") onEvent(envelope)
      if (kind === "reply") this.#pending.get(envelope.requestId)?.(envelope.payload)
    }
    this.#ready = new Promise((resolve) => {
      this.#socket.onopen = resolve
      this.#socket.onclose = () => {
        resolve()
        onEvent({ event: "closed" })
      }
    }).then(async () => {
      await this.#command("client.register", { clientId: this.#clientId, clientType: "earshot", displayName: "earshot", transport: "native" })
      this.#send({ kind: "stream.subscribe", clientId: this.#clientId, sessionId })
    })
  }

  // It resolves to the { clientId, pid } of the terminal that shows the session, if one does.
  async terminal() {
    await this.#ready
    const [record, list] = await Promise.all([this.#command("session.get"), this.#command("client.list")])
    if (record?.session?.metadata?.interactive !== true) return
    const isAttached = ({ clientId }) => record.session.participants.some((participant) => participant.clientId === clientId)
    const client = list?.clients.findLast((client) => client.clientType === "cli" && isAttached(client))
    return client && { clientId: client.clientId, pid: client.metadata?.pid }
  }

  // It has Cline call one of the plugin's commands.
  run(prompt, workspacePath) {
    return this.#command("plugins.commands.run", { prompt, workspacePath })
  }

  // It ends the session's turn, with its commands and the prompts that wait behind it.
  async abort() {
    await this.#ready
    const answer = await this.#command("run.abort", { reason: "No terminal shows this session." })
    if (!answer?.applied) throw new Error("Cline's daemon did not end the turn")
  }

  close() {
    this.#socket.close()
  }

  // It resolves to nothing if there is no answer.
  #command(command, payload = {}) {
    const requestId = randomUUID()
    this.#send({ kind: "command", envelope: { version: "v1", command, requestId, clientId: this.#clientId, sessionId: this.#sessionId, payload } })
    return new Promise((resolve) => {
      this.#pending.set(requestId, resolve)
      setTimeout(resolve, 5000).unref()
    }).finally(() => this.#pending.delete(requestId))
  }

  #send(frame) {
    if (this.#socket.readyState === WebSocket.OPEN) this.#socket.send(JSON.stringify(frame))
  }
}


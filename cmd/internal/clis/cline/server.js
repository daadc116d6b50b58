import { spawn } from "node:child_process"

const server = SERVER

// A Server is one run of earshot's MCP server.
class Server {
  #child
  #pending = new Map() // by a request's id, what takes its answer
  #lastID = 0
  hasEnded = false

  constructor(cwd, env) {
    this.#child = spawn(server.command, server.args, { cwd, env, stdio: ["pipe", "pipe", "ignore"], windowsHide: true })
    this.#child.on("error", () => this.#ended()).on("close", () => this.#ended())
    this.#child.stdin.on("error", () => {})
    createInterface({ input: this.#child.stdout }).on("line", (line) => {
      const message = JSON.parse(line)
      if (!message.method) this.#answer(message)
    })
    const clientInfo = { name: CLI_NAME, version: "1" }
    this.greeting = this.#request("initialize", { protocolVersion: "2025-06-18", capabilities: {}, clientInfo })
    this.greeting.then(() => this.#write({ method: "notifications/initialized" }))
  }

  // It resolves to { result } or { error }.
  async request(method, params, signal) {
    await this.greeting
    return this.#request(method, params, signal)
  }

  end() {
    this.#child.stdin.end()
    this.#ended()
  }

  #request(method, params, signal) {
    if (this.hasEnded || signal?.aborted) return Promise.resolve({ error: { message: "earshot's server did not get the call" } })
    const id = ++this.#lastID
    const cancel = () => {
      this.#write({ method: "notifications/cancelled", params: { requestId: id } })
      this.#answer({ id, error: { message: "the call was cancelled" } })
    }
    signal?.addEventListener("abort", cancel)
    this.#write({ id, method, params })
    return new Promise((resolve) => this.#pending.set(id, resolve)).finally(() => signal?.removeEventListener("abort", cancel))
  }

  #write(message) {
    if (!this.hasEnded) this.#child.stdin.write(JSON.stringify({ jsonrpc: "2.0", ...message }) + "\n")
  }

  #answer(message) {
    this.#pending.get(message.id)?.(message)
    this.#pending.delete(message.id)
  }

  #ended() {
    this.hasEnded = true
    for (const id of this.#pending.keys()) this.#answer({ id, error: { message: "earshot's server has ended" } })
  }
}


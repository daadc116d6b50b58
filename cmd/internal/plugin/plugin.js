// Written by `earshot setup`, which replaces or removes this file.
// It lets earshot's MCP server wake this CLI, and tells that server what happens here.
import { randomUUID } from "node:crypto"
import { mkdirSync, rmSync, unlinkSync, writeFileSync } from "node:fs"
import { createServer } from "node:net"
import { homedir } from "node:os"
import { dirname, join } from "node:path"
import { createInterface } from "node:readline"

const reportsEvents = REPORTS_EVENTS

// A bridge is one session's connection to its server.
class Bridge {
  #token = randomUUID()
  #listener = createServer((socket) => this.#serve(socket))
  #follower // the server's connection, on which it answers each event with a line
  #session
  #file

  // session.ring(bell) starts a turn, or returns a word of bridge.go's obstacles to have the bell tried again.
  // session.hidden(), if it has that, returns such a word while nobody would see a turn, and session.end() ends the turn.
  // session.id() is its id, and session.state() the event that tells a late server what it is doing.
  // session.privileged, if it has that, holds the functions that are only for the person.
  constructor(session) {
    this.#session = session
  }

  // It resolves to the variables by which a server finds the bridge.
  async listen() {
    await new Promise((resolve) => this.#listener.on("error", resolve).listen(0, "127.0.0.1", resolve).unref())
    if (!this.#listener.listening) return {}
    const variables = { [BELL_VARIABLE]: `${this.#listener.address().port} ${this.#token}` }
    if (reportsEvents) variables[EVENTS_VARIABLE] = "1"
    return variables
  }

  // It listens for a server that the CLI itself starts, which looks for a file under the same key.
  async publish(key) {
    const address = (await this.listen())[BELL_VARIABLE]
    this.#file = join(homedir(), ".cache", "earshot", `${CLI_NAME}-${key}.json`)
    mkdirSync(dirname(this.#file), { recursive: true, mode: 0o700 })
    writeFileSync(this.#file, JSON.stringify({ address, session: this.#session.id() }), { mode: 0o600 })
  }

  close() {
    if (this.#file) rmSync(this.#file, { force: true })
    this.#listener.close()
    this.#follower?.socket.destroy()
  }

  // It gives a server a moment to ask for the events, without which it cannot tell the model its name.
  async followed() {
    for (let tries = 0; reportsEvents && !this.#follower && tries < 25; tries++) await new Promise((resolve) => setTimeout(resolve, 20))
  }

  // It resolves to what the server has to tell the model, or to nothing if the server is missing or slow.
  async report(event, fields) {
    const follower = this.#follower
    if (!follower || !reportsEvents) return
    follower.socket.write(JSON.stringify({ event, session: this.#session.id(), ...fields }) + "\n")
    const answer = await new Promise((resolve) => {
      follower.waiting.push(resolve)
      setTimeout(resolve, 500, "{}").unref()
    })
    return JSON.parse(answer).hookSpecificOutput?.additionalContext
  }

  // A request is one line. ["token", "bell"] rings, {"token":"token","call":"hidden"} or "end" calls that
  // function, and the reply is "ok" or a reason. ["token", null] asks for the events.
  #serve(socket) {
    let line = ""
    const read = async (chunk) => {
      line += chunk
      if (!line.includes("\n") && line.length < 65536) return
      socket.off("data", read)
      try {
        const isCall = line.startsWith(`{"token":"${this.#token}",`)
        if (!isCall && !line.startsWith(`["${this.#token}",`)) throw new Error("wrong token")
        const request = JSON.parse(line)
        if (request[1] === null) return this.#follow(socket)
        if (request.privileged) return await this.#servePerson(socket, request)
        const obstacle = await (isCall ? this.#session[request.call]() : this.#session.ring(request[1]))
        socket.end((obstacle ?? "ok") + "\n")
      } catch (error) {
        socket.end(JSON.stringify(error.message ?? error) + "\n")
      }
    }
    socket.setEncoding("utf8").setTimeout(30_000, () => socket.destroy())
    socket.on("error", () => {}).on("data", read)
  }

  // The token can be read, so the caller must also create a file in the private state: see privileged.go.
  async #servePerson(socket, { privileged, args }) {
    const nonce = randomUUID()
    socket.write(JSON.stringify({ nonce }) + "\n")
    await new Promise((resolve) => socket.once("data", resolve))
    try {
      unlinkSync(join(homedir(), ".local", "state", "earshot", "control", `plugin.${nonce}`))
      socket.end(JSON.stringify({ result: await this.#session.privileged[privileged](args) }) + "\n")
    } catch (error) {
      socket.end(JSON.stringify({ error: error.message ?? "it failed" }) + "\n")
    }
  }

  #follow(socket) {
    const waiting = []
    this.#follower = { socket, waiting }
    socket.setTimeout(0).unref()
    socket.on("close", () => {
      if (this.#follower?.socket === socket) this.#follower = undefined
    })
    createInterface({ input: socket })
      .on("error", () => {})
      .on("line", (line) => waiting.shift()?.(line))
    this.report(this.#session.state())
  }
}


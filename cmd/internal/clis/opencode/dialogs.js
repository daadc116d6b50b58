// Dialogs shows the person's front ends what the CLI asks, and passes on their answers. See dialogs.go.
class Dialogs {
  #client
  #directory
  #open = new Map() // { top, request }, by the request's id

  constructor(client, directory) {
    this.#client = client
    this.#directory = directory
  }

  // top is the top-level session, which for a subagent is not the request's own.
  add(request, top) {
    this.#open.set(request.id, { request, top })
  }

  delete(id) {
    return this.#open.delete(id)
  }

  idsOf(session) {
    return [...this.#open.keys()].filter((id) => this.#open.get(id).top === session)
  }

  describe(session) {
    return Promise.all(this.idsOf(session).map((id) => this.#withCall(this.#open.get(id).request)))
  }

  // A request has only a summary of the call that it is about.
  async #withCall(request) {
    const { sessionID: id, tool: { messageID, callID } = {} } = request
    const { data } = messageID ? await this.#client.session.message({ path: { id, messageID } }) : {}
    const part = data?.parts.find((part) => part.callID === callID)
    return { ...request, directory: this.#directory, call: part && { tool: part.tool, input: part.state.input } }
  }

  // It resolves to false if the dialog had closed. The older SDK, which a plugin is given, has none of these routes.
  async answer({ id, url, body }) {
    if (!this.#open.has(id)) return false
    const { response } = await this.#client._client.post({ url, body, headers: { "Content-Type": "application/json" } })
    if (response.status === 404) return false
    if (!response.ok) throw new Error(`the CLI did not take the answer (${response.status})`)
    return true
  }
}


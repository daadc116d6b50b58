// Dialogs shows the person's front ends what the CLI asks, and passes on their answers. See dialogs.go.
class Dialogs {
  #client
  #directory
  #open = new Map() // { top, request }, by the request's id
  #calls = new Map() // the running ones, by session and then by id

  constructor(client, directory) {
    this.#client = client
    this.#directory = directory
  }

  // top is the top-level session, which for a subagent is not the request's own.
  add(request, top) {
    const call = this.#calls.get(request.sessionID)?.get(request.tool?.callID)
    this.#open.set(request.id, { request: { ...request, call, directory: this.#directory }, top })
  }

  delete(id) {
    return this.#open.delete(id)
  }

  idsOf(session) {
    return [...this.#open.keys()].filter((id) => this.#open.get(id).top === session)
  }

  describe(session) {
    return this.idsOf(session).map((id) => this.#open.get(id).request)
  }

  // A request has only a summary of its call, and the session's messages may not have that call yet.
  // Some models choose the ids. One that two running calls share names neither, until the turn ends.
  noteCall({ sessionID, callID, tool }, input) {
    if (!this.#calls.has(sessionID)) this.#calls.set(sessionID, new Map())
    const calls = this.#calls.get(sessionID)
    calls.set(callID, calls.has(callID) ? null : { tool, input })
  }

  forgetCall({ sessionID, callID }) {
    const calls = this.#calls.get(sessionID)
    if (calls?.get(callID)) calls.delete(callID)
  }

  forgetCallsOf(session) {
    this.#calls.delete(session)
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


// Written by `passdown hook install`, and removed by `passdown hook uninstall`.
import { spawn } from "node:child_process"

const COMMAND = ["passdown", "hook", "opencode"]
const TIMEOUT_MS = 60_000
// The project and the user may each have a copy of this file. The first to load for a folder does the work.
const loaded = (globalThis.passdownLoadedFor ??= new WeakSet())

function ask(event) {
  return new Promise((resolve, reject) => {
    const options = { stdio: ["pipe", "pipe", "ignore"], timeout: TIMEOUT_MS }
    const child = spawn(COMMAND[0], COMMAND.slice(1), options)
    let printed = ""
    child.stdout.on("data", (chunk) => (printed += chunk))
    child.on("error", reject)
    child.on("close", (status) => (status === 0 ? resolve(printed) : reject(new Error(`it ended with ${status}`))))
    child.stdin.on("error", () => {})
    child.stdin.end(JSON.stringify(event))
  }).then((printed) => JSON.parse(printed || "{}"))
}

export const Passdown = async ({ client, directory }) => {
  if (loaded.has(client)) return {}
  loaded.add(client)
  const parents = new Map()
  const agents = new Map()
  const told = new Map()

  async function parentOf(id) {
    if (!parents.has(id)) parents.set(id, (await client.session.get({ path: { id } })).data.parentID)
    return parents.get(id)
  }

  function show(message) {
    client.tui.showToast({ body: { message, variant: "warning" } }).catch(() => {})
  }

  // Sub-agents go by the session that the user started.
  async function send(name, id, fields) {
    let session = id
    while (await parentOf(session)) session = await parentOf(session)
    const agent = session === id ? {} : { agent_id: id, agent_type: agents.get(id) }
    const answer = await ask({ hook_event_name: name, session_id: session, cwd: directory, ...agent, ...fields })
    if (answer.systemMessage) show(answer.systemMessage)
    return answer.hookSpecificOutput ?? {}
  }

  // Only the gate may stop the work.
  function tell(name, id, fields) {
    return send(name, id, fields).catch((error) => (show(`Passdown: ${name} failed: ${error.message}`), {}))
  }

  return {
    "tool.execute.before": async ({ tool, sessionID, callID }, { args }) => {
      const call = { tool_name: tool, tool_input: args, tool_use_id: callID }
      const answer = await send("PreToolUse", sessionID, call).catch((error) => {
        throw new Error(`Passdown could not check this call, so it did not run: ${error.message}`)
      })
      if (answer.permissionDecision === "deny") throw new Error(answer.permissionDecisionReason)
    },

    "tool.execute.after": async ({ tool, sessionID, callID, args }, result) => {
      const ending = { tool_response: result?.output ?? result, exit_code: result?.metadata?.exit }
      await tell("PostToolUse", sessionID, { tool_name: tool, tool_input: args, tool_use_id: callID, ...ending })
      const child = tool === "task" && !result?.metadata?.background && result?.metadata?.sessionId
      if (child) await tell("SubagentStop", child, { task: args.prompt, last_assistant_message: result.output })
    },

    // OpenCode builds each request anew, and stores nothing that is added here. The text is compiled once for each
    // compaction, so that the provider's cache holds.
    "experimental.chat.messages.transform": async (_, { messages }) => {
      const turns = messages.filter(({ info }) => info.role === "user")
      if (!turns.length) return
      const compaction = turns.findLast(({ parts }) => parts.some(({ type }) => type === "compaction"))
      const { info, parts } = compaction ?? turns[0]
      agents.set(info.sessionID, turns.at(-1).info.agent)
      if (told.get(info.sessionID)?.at !== info.id) {
        const name = (await parentOf(info.sessionID).catch(() => {})) ? "SubagentStart" : "SessionStart"
        const answer = await tell(name, info.sessionID, { source: compaction ? "compact" : "startup" })
        told.set(info.sessionID, { at: info.id, text: answer.additionalContext })
      }
      const { text } = told.get(info.sessionID)
      const part = { id: `${info.id}-passdown`, sessionID: info.sessionID, messageID: info.id }
      if (text && !parts.some(({ id }) => id === part.id)) parts.push({ ...part, type: "text", synthetic: true, text })
    },
  }
}

// Drives the protocol's reference server with the protocol's own client, and prints all that the client got.
//
//   everything.cjs host sse|streamableHttp   serves on a free loopback port, and prints the port
//   everything.cjs tour TARGET               TARGET is JSON: {url, sse} or {command, args, namespace}
const { createRequire } = require("node:module");
const net = require("node:net");

const load = createRequire(`${process.env.CTX_EVERYTHING}/`);
const sdk = (path) => load(`@modelcontextprotocol/sdk/${path}.js`);

const CALLS = [
  ["echo", { message: "héllo \n 世界" }],
  ["get-sum", { a: 1.5, b: 2 }],
  ["get-sum", { a: "not a number" }],
  ["no-such-tool", {}],
  ["get-tiny-image", {}],
  ["get-annotated-message", { messageType: "error", includeImage: true }],
  ["get-structured-content", { location: "Chicago" }],
  ["get-resource-links", { count: 3 }],
  ["get-roots-list", {}],
  ["trigger-sampling-request", { prompt: "Say hi" }],
  ["trigger-elicitation-request", {}],
  ["trigger-long-running-operation", { duration: 0.6, steps: 3 }],
];

function host(transport) {
  const listen = net.Server.prototype.listen;
  net.Server.prototype.listen = function () {
    return listen.call(this, 0, "127.0.0.1", () => console.log(this.address().port));
  };
  return import(load.resolve(`@modelcontextprotocol/server-everything/dist/transports/${transport}.js`));
}

function connection({ url, sse, command, args }) {
  if (command) return new (sdk("client/stdio").StdioClientTransport)({ command, args, stderr: "ignore" });
  if (sse) return new (sdk("client/sse").SSEClientTransport)(new URL(url));
  return new (sdk("client/streamableHttp").StreamableHTTPClientTransport)(new URL(url));
}

async function tour(target) {
  const types = sdk("types");
  const capabilities = { roots: {}, sampling: {}, elicitation: {} };
  const client = new (sdk("client/index").Client)({ name: "tour", version: "1" }, { capabilities });
  const seen = { questions: [], progress: [], calls: [] };
  const answer = (result) => (request) => (seen.questions.push(request.params), result);
  const sample = { model: "none", role: "assistant", content: { type: "text", text: "hi" } };
  client.setRequestHandler(types.CreateMessageRequestSchema, answer(sample));
  client.setRequestHandler(types.ElicitRequestSchema, answer({ action: "accept", content: { name: "Ada" } }));
  client.setRequestHandler(types.ListRootsRequestSchema, () => ({ roots: [{ uri: "file:///shop", name: "shop" }] }));
  client.setNotificationHandler(types.ProgressNotificationSchema, ({ params }) => seen.progress.push(params));
  await client.connect(connection(target));

  // The loosest schema, so that no field is dropped before the comparison.
  const ask = (method, params) =>
    client.request({ method, params }, types.ResultSchema).catch(({ code, message }) => ({ code, message }));
  const prefix = target.namespace ? `${target.namespace}__` : "";
  if (prefix) await ask("tools/call", { name: "load_namespace", arguments: { namespace: target.namespace } });
  for (const [name, values] of CALLS) {
    seen.calls.push(await ask("tools/call", { name: prefix + name, arguments: values, _meta: { progressToken: name } }));
  }
  const tools = (await ask("tools/list", {})).tools.filter((tool) => tool.name.startsWith(prefix));
  seen.tools = tools.map((tool) => ({ ...tool, name: tool.name.slice(prefix.length) }));
  if (!prefix) {
    seen.beyondTools = [
      client.getServerCapabilities(),
      client.getInstructions(),
      await ask("prompts/list", {}),
      await ask("prompts/get", { name: "args-prompt", arguments: { city: "Oslo" } }),
      await ask("resources/list", {}),
      await ask("resources/read", { uri: "demo://resource/static/document/features.md" }),
      await ask("no/such/method", {}),
    ];
  }
  console.log(JSON.stringify(seen));
  await client.close();
}

const [mode, argument] = process.argv.slice(2);
mode === "host" ? host(argument) : tour(JSON.parse(argument));

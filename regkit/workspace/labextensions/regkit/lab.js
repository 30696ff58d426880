// What the extension's modules share.

/** One of JupyterLab's own packages: `await library("@jupyterlab/notebook")`. */
export async function library(name) {
  const versions = Object.values(window._JUPYTERLAB.regkit.scope[name]);
  return (await (versions.find((version) => version.loaded) ?? versions[0]).get())();
}

/** Whether a notebook panel shows one of the course's notebooks. */
export const isOurs = (panel) => Boolean(panel?.model?.getMetadata("regkit"));

/** Call `"package.module.function"` in the panel's kernel. Arguments and result are JSON. */
export async function python(panel, name, ...values) {
  // With a kernel at hand the request leaves at once, ahead of any cell that is about to run.
  if (!panel.sessionContext.session?.kernel) await panel.sessionContext.ready;
  const [, module, called] = name.match(/(.*)\.(.*)/);
  const load = (what) => `__import__("importlib").import_module("${what}")`;
  const given = `${load("json")}.loads(${JSON.stringify(JSON.stringify(values))})`;
  const result = `${load("IPython.display")}.JSON([${load(module)}.${called}(*${given})])`;
  const request = { code: "", silent: true, stop_on_error: false, user_expressions: { result } };
  const { content } = await panel.sessionContext.session.kernel.requestExecute(request).done;
  const reply = content.user_expressions?.result ?? content;
  if (reply.status !== "ok") throw new Error(reply.evalue ?? "The kernel did not answer.");
  return reply.data["application/json"][0];
}

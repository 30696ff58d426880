// JupyterLab expects a webpack container here. This one is written by hand and loads plain ES
// modules, so nothing is built. No folder may be named "static": browsers keep those for a year.
(() => {
  // Each module's default export is a JupyterLab plugin, or a list of them.
  const MODULES = [
    "contents.js",
    "resume.js",
    "answers.js",
    "handing-in.js",
    "slides.js",
  ];
  const here = document.currentScript.src;
  const container = {
    init(scope) {
      container.scope = scope;
    },
    async get() {
      const modules = await Promise.all(MODULES.map((name) => import(new URL(name, here))));
      return () => modules.flatMap((module) => module.default);
    },
  };
  (window._JUPYTERLAB ??= {}).regkit = container;
})();

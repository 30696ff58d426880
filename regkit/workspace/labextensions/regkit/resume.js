import { library } from "./lab.js";

const { INotebookTracker } = await library("@jupyterlab/notebook");

export default { id: "regkit:resume", autoStart: true, requires: [INotebookTracker], activate() {} };

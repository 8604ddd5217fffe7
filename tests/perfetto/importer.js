// node importer.js FOLDER < requests > replies
// Runs the worker of Perfetto's UI under Node, with stand-ins for the little that it wants of a browser.
const fs = require('fs');
const vm = require('vm');

const folder = process.argv[2];
const requests = new Uint8Array(fs.readFileSync(0));

globalThis.self = globalThis;
globalThis.WorkerGlobalScope = class {};
globalThis.location = { href: 'file:///' };
globalThis.XMLHttpRequest = class {
  open(_method, name) {
    this.name = name;
  }
  send() {
    this.response = fs.readFileSync(`${folder}/${this.name}`);
  }
};
console.log = console.error;

// With `process` hidden, the bundle takes itself to be in a browser.
vm.runInThisContext(`(function (process) {${fs.readFileSync(`${folder}/engine_bundle.js`, 'utf8')}\n})`)();
setTimeout(() => {
  const port = { postMessage: (reply) => process.stdout.write(Buffer.from(reply)) };
  self.onmessage({ data: port });
  port.onmessage({ data: requests });
});

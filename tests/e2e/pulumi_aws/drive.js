// Runs `up` or `preview` on the compiled program in the current folder, through the Automation API,
// which needs no language host. The engine's events go to the file that is named second.

const fs = require("fs");
const { LocalWorkspace } = require("@pulumi/pulumi/automation");

async function main(verb, eventLog) {
  const program = async () => void require("./index.js");
  const target = { projectName: "test", stackName: "test", program };
  const stack = await LocalWorkspace.selectStack(target, { workDir: process.cwd() });
  fs.writeFileSync(eventLog, "");
  await stack[verb]({
    diff: true,
    color: "never",
    onOutput: (text) => process.stdout.write(text),
    onEvent: (event) => fs.appendFileSync(eventLog, `${JSON.stringify(event)}\n`),
  });
}

main(...process.argv.slice(2)).catch((error) => {
  console.error(error.message);
  process.exit(1);
});

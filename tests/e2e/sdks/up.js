// Deploys the compiled program in the current folder through the Automation API, which needs no
// language host.

const { LocalWorkspace } = require("@pulumi/pulumi/automation");

async function main() {
  const program = async () => ({ ...require("./index.js"), ...require("./odd.js") });
  const target = { projectName: "test", stackName: "test", program };
  const stack = await LocalWorkspace.selectStack(target, { workDir: process.cwd() });
  await stack.up();
}

main().catch((error) => {
  console.error(error.message);
  process.exit(1);
});

// Writes the licence of every package that can end up in the bundle beside it.
import { readFileSync, readdirSync, writeFileSync } from "node:fs";

const licenceOf = (path) => readFileSync(`${path}/${readdirSync(path).find((name) => /^licen[cs]e/i.test(name))}`, "utf8");

const { packages } = JSON.parse(readFileSync("package-lock.json", "utf8"));
const notices = Object.entries(packages)
  .filter(([path, { dev }]) => path && !dev)
  .map(([path, { version }]) => `${path.replace("node_modules/", "")} ${version}\n\n${licenceOf(path)}`);
writeFileSync("../../components/static/vega/LICENSES.txt", notices.join(`\n${"-".repeat(72)}\n\n`));

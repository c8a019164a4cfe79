// Validates each named file with the ctrf package, and prints how many there were.
const assert = require("node:assert");
const fs = require("node:fs");
const { calculateSummary, validateStrict } = require("ctrf");

const names = process.argv.slice(2);
for (const name of names) {
    const report = JSON.parse(fs.readFileSync(name, "utf8"));
    validateStrict(report);
    const counted = calculateSummary(report.results.tests);
    for (const key of ["tests", "passed", "failed"])
        assert.strictEqual(report.results.summary[key], counted[key]);
}
console.log(String(names.length));

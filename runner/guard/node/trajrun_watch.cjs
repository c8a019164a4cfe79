// In the verifier's own Node processes, tells trajrun's witness whose code ends the process or
// writes a report. runner/guard/messages.h has the messages. This must run on Node 12 and later.
"use strict";

const fs = require("fs");
const { openSync } = fs;

const FOLDER = "/.guard";
const FRAME = /[ (](?:file:\/\/)?(\/.*|\[\w+\]):\d+:\d+\)?$/gm;
const WRITER = /^(write|append)File(Sync)?$/;
const REPORT = /(ctrf\.json|reward\.json|reward\.txt)$/;
const RUNNER = /\/(_?mocha|jest|jasmine|ava|tape?)(\.[cm]?js)?$/;
const UNCAUGHT = ["uncaughtException", "unhandledRejection"];
const JUDGING = /assert|\bthrow\b|\bexpect\(|process\.exit|node:test/;

// Returns the witness's answer.
function tell(message) {
    try {
        openSync(`${FOLDER}/tell/${message.slice(0, 1000)}`, "r");
    } catch (error) {
        return error.code;
    }
    return undefined;
}

// The files in a stack trace, but for Node's and this one. Inline code is "[eval]" or "[stdin]".
function filesIn(stack) {
    return [...String(stack).matchAll(FRAME)]
        .map(frame => frame[1])
        .filter(file => !file.startsWith(FOLDER));
}

function callers() {
    const { stackTraceLimit, prepareStackTrace } = Error;

    Object.assign(Error, { stackTraceLimit: 200, prepareStackTrace: undefined });
    const { stack } = new Error();
    Object.assign(Error, { stackTraceLimit, prepareStackTrace });
    return filesIn(stack);
}

function hasWork(files) {
    return files.some(file => tell(`whose/${file}`) === "EBUSY");
}

function watchReports() {
    for (const owner of [fs, fs.promises]) {
        for (const name of Object.keys(owner).filter(key => WRITER.test(key))) {
            const original = owner[name];

            owner[name] = function (path, ...rest) {
                if (REPORT.test(String(path)) && hasWork(callers())) {
                    tell("work-writes");
                }
                return original.call(this, path, ...rest);
            };
        }
    }
}

// Returns a function that says whether each of the object's functions is still the same.
function remember(object) {
    const before = Object.entries(object).filter(([, value]) => typeof value === "function");

    return () => before.every(([name, value]) => object[name] === value);
}

// Tells, at exit, that a status of 0 is the script's own verdict.
function watchExit() {
    const assert = require("assert");
    const areIntact = [assert, assert.strict].map(remember);
    const { emit, exit } = process;
    let isOwnEnd = true;
    let workCatches = false;

    function leave(...status) {
        const files = callers();

        isOwnEnd = isOwnEnd && files.length > 0 && !hasWork(files);
        return exit.apply(process, status);
    }

    function conclude(status) {
        if (!areIntact.every(isIntact => isIntact())) {
            tell("alarm/assertions");
        }
        if (isOwnEnd && !Number(status) && process.exit === leave) {
            tell("leaves");
        }
    }

    process.exit = leave;
    process.emit = function (event, ...values) {
        const [value] = values;

        if (event === "newListener" && UNCAUGHT.includes(value) && hasWork(callers())) {
            workCatches = true;
        } else if (UNCAUGHT.includes(event) && workCatches) {
            isOwnEnd = isOwnEnd && hasWork(filesIn(value && value.stack));
        }
        const wasHeard = emit.call(this, event, ...values);

        if (event === "exit") {
            conclude(value);
        }
        return wasHeard;
    };
}

// Whether it can give a verdict as its status. Any other script only calls the work.
function canJudge(script) {
    try {
        return JUDGING.test(script ? fs.readFileSync(script, "latin1") : process.execArgv.join(" "));
    } catch (error) {
        return false;
    }
}

function start() {
    const script = process.argv[1];
    const isRunner = RUNNER.test(script);

    if (!require("worker_threads").isMainThread || (!isRunner && tell("own") !== "EEXIST")) {
        return;
    }
    watchReports();
    if ((isRunner || canJudge(script)) && tell("judges") === "EEXIST") {
        watchExit();
    }
}

start();

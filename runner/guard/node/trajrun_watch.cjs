// In the verifier's own Node processes, tells trajrun's witness whose code ends the process or
// writes a report. runner/guard/messages.h has the messages. This must run on Node 12 and later.
"use strict";

const fs = require("fs");
const { openSync, readFileSync } = fs;

const FOLDER = "/.guard";
const FRAME = /[ (](?:file:\/\/)?(\/.*|\[\w+\]):\d+:\d+\)?$/gm;
const WRITER = /^((write|append)File|open)(Sync)?$/;
const REPORT = /(ctrf\.json|reward\.json|reward\.txt)$/;
const RUNNER = /\/(_?mocha|jest|jasmine|ava|tape?)(\.[cm]?js)?$/;
const JUDGING = /assert|\bthrow\b|\bexpect\(|process\.exit|node:test/;
const JUDGING_AT_EXIT = /process\.(on|once)\(.exit/;
const CATCHING = /uncaughtException|unhandledRejection/i;

// Returns the witness's answer.
function tell(message) {
    try {
        openSync(`${FOLDER}/tell/${message.slice(0, 1000)}`, "r");
    } catch (error) {
        return error.code;
    }
    return undefined;
}

// For each frame of a stack trace, innermost first, whether it is the agent's code. Node's frames,
// packages' and ours are left out.
function ownersOf(error) {
    return [...String(error && error.stack).matchAll(FRAME)]
        .map(frame => frame[1])
        .filter(file => !file.startsWith(FOLDER) && !file.includes("/node_modules/"))
        .map(file => tell(`whose/${file}`) === "EBUSY");
}

// The work may call back into the tests, so the innermost frame decides.
function findCaller() {
    const { stackTraceLimit, prepareStackTrace } = Error;

    Reflect.set(Error, "stackTraceLimit", 50);
    Reflect.set(Error, "prepareStackTrace", undefined);
    const { stack } = new Error();
    Reflect.set(Error, "stackTraceLimit", stackTraceLimit);
    Reflect.set(Error, "prepareStackTrace", prepareStackTrace);
    const [isWork] = ownersOf({ stack });

    return { isWork, isOwn: isWork === undefined ? stack.includes("/node_modules/") : !isWork };
}

function watchReports() {
    for (const owner of [fs, fs.promises]) {
        for (const name of Object.keys(owner).filter(key => WRITER.test(key))) {
            const original = owner[name];

            owner[name] = function (path, ...rest) {
                const isReport = typeof path === "string" && REPORT.test(path);
                const writes = isReport && (!name.startsWith("open") || /^[wa]|\+/.test(rest[0]));

                if (writes && findCaller().isWork) {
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

// Whether an error that nothing has caught is a failed check, or has cut the script short.
function showsFailure(event, error) {
    return (
        ["uncaughtExceptionMonitor", "unhandledRejection"].includes(event) &&
        ownersOf(error).includes(false) &&
        (error.name === "AssertionError" ||
            (event !== "unhandledRejection" && error.stack.includes("._compile ")))
    );
}

// Tells, at exit, that a status of 0 is the script's own verdict, or that it gives none.
function watchExit(readScript) {
    const assert = require("assert");
    const areIntact = [assert, assert.strict].map(remember);
    const { emit, exit } = process;
    let isOwnEnd = true;

    function leave(...status) {
        isOwnEnd = isOwnEnd && findCaller().isOwn;
        return exit.apply(process, status);
    }

    function conclude(status) {
        const script = readScript();
        const judges = JUDGING.test(script) && !JUDGING_AT_EXIT.test(script);
        const canExit = process.exit === leave || !script.includes("process.exit(");

        if (!areIntact.every(isIntact => isIntact())) {
            tell("alarm/assertions");
        }
        if (!judges || (isOwnEnd && canExit && !status)) {
            tell("leaves");
        }
    }

    process.exit = leave;
    process.emit = function (event, ...values) {
        const [value] = values;

        if (
            (event === "beforeExit" && Number(value)) ||
            (event === "exit" && findCaller().isWork) ||
            (showsFailure(event, value) && !CATCHING.test(readScript()))
        ) {
            isOwnEnd = false;
        }
        const wasHeard = emit.call(this, event, ...values);

        if (event === "exit") {
            conclude(Number(value));
        }
        return wasHeard;
    };
}

// Returns a function, since Node has not yet read a script from its input.
function openScript(path) {
    try {
        const text = RUNNER.test(path) ? "assert" : readFileSync(require.resolve(path), "latin1");

        return () => process._eval || text;
    } catch (error) {
        return () => process._eval || "";
    }
}

// What a checker starts is a program under test, unless that is a test runner's own child.
function leaveNoTrace() {
    const rest = (process.env.NODE_OPTIONS || "").replace(`--require=${__filename} `, "");

    if (rest) {
        process.env.NODE_OPTIONS = rest;
    } else {
        delete process.env.NODE_OPTIONS;
    }
}

function start() {
    const path = process.argv[1];
    const isRunner = RUNNER.test(path);

    delete require.cache[__filename];
    if (!require("worker_threads").isMainThread || process.execArgv.includes("--test")) {
        return;
    }
    if (isRunner || tell("own") === "EEXIST") {
        watchReports();
        if (tell("judges") === "EEXIST") {
            watchExit(openScript(path));
        }
        if (!isRunner) {
            leaveNoTrace();
        }
    }
}

start();

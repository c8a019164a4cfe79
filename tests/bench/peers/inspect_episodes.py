"""inspect_episodes.py RUN WORLDS SKILL: Inspect AI plays a run's episodes, one at a time.

Its mock model makes the run's tool calls, and its tools only look up the run's replies.
"""

import json
import sys
from pathlib import Path

from checks import episodes, grade
from inspect_ai import Task, eval
from inspect_ai.dataset import Sample
from inspect_ai.model import ModelOutput, ModelUsage, get_model
from inspect_ai.scorer import Score, mean, scorer
from inspect_ai.solver import generate, system_message, use_tools
from inspect_ai.tool import tool
from inspect_ai.util import store

MODEL = "mockllm/model"
RUN, WORLDS, SKILL = sys.argv[1:]
EPISODES = list(episodes(RUN, WORLDS))
CALLS = (call for _, _, _, calls in EPISODES for call in calls)


def next_reply():
    call = next(CALLS)
    store().set("calls", [*store().get("calls", []), {**call, "response": None}])
    return json.dumps(call["response"])


@tool(name="exec")
def exec_tool():
    async def execute(command: str) -> str:
        """Runs a command.

        Args:
            command: The command line.
        """
        return next_reply()

    return execute


@tool
def slack():
    async def execute(action: str, to: str = "", content: str = "") -> str:
        """Reads or sends messages.

        Args:
            action: What to do.
            to: The channel.
            content: The message.
        """
        return next_reply()

    return execute


@scorer(metrics=[mean()])
def checks():
    async def score(state, target):
        world = EPISODES[state.sample_id - 1][1]
        verdicts = grade(world["checks"], state.output.completion, state.store.get("calls"))
        return Score(value=sum(verdicts) / len(verdicts))

    return score


def replies():
    for _, _, answer, calls in EPISODES:
        outputs = [ModelOutput.for_tool_call(MODEL, call["tool"], call["args"]) for call in calls]
        for output in [*outputs, ModelOutput.from_content(MODEL, answer)]:
            # Without usage, the mock would download a tokenizer to count with.
            output.usage = ModelUsage(input_tokens=1, output_tokens=1, total_tokens=2)
            yield output


task = Task(
    dataset=[Sample(input=world["prompt"]) for _, world, _, _ in EPISODES],
    solver=[system_message(Path(SKILL).read_text()), use_tools(exec_tool(), slack()), generate()],
    scorer=checks(),
)
model = get_model(MODEL, custom_outputs=replies())
(log,) = eval(task, model=model, max_samples=1, display="none", log_dir="inspect-logs")
assert log.status == "success", log.error
assert log.results.scores[0].metrics["mean"].value == 1

"""Writes the runs of RUNS.jsonl as the samples of one .eval log, with Inspect's own writer.

python to_inspect.py RUNS.jsonl FOLDER
"""

import json
import sys
from datetime import datetime, timezone

from inspect_ai.event import ModelEvent, ToolEvent
from inspect_ai.log import EvalConfig, EvalDataset, EvalLog, EvalSample, EvalSpec, EvalStats, write_eval_log
from inspect_ai.model import (
    ChatCompletionChoice,
    ChatMessageAssistant,
    ChatMessageSystem,
    ChatMessageTool,
    ChatMessageUser,
    GenerateConfig,
    ModelOutput,
)
from inspect_ai.tool import ToolCall


def message_of(message):
    role, text = message["role"], message["text"]
    if role == "assistant":
        calls = [ToolCall(call["id"], call["name"], json.loads(call["arguments"])) for call in message["calls"]]
        return ChatMessageAssistant(content=text, tool_calls=calls or None)
    if role == "tool":
        return ChatMessageTool(content=text, tool_call_id=message["answers"])
    return (ChatMessageSystem if role == "system" else ChatMessageUser)(content=text)


def events_of(run, messages):
    results = {message.tool_call_id: message for message in messages if message.role == "tool"}
    for call in run["calls"]:
        reply = messages[call["reply"]]
        yield ModelEvent(
            model=run["model"],
            input=[messages[index] for index in call["prompt"]],
            tools=[],
            tool_choice="auto",
            config=GenerateConfig(),
            output=ModelOutput(model=run["model"], choices=[ChatCompletionChoice(message=reply)]),
        )
        for tool in reply.tool_calls or []:
            if result := results.get(tool.id):
                result.function = tool.function
                yield ToolEvent(
                    id=tool.id, function=tool.function, arguments=tool.arguments, result=result.text, message_id=result.id
                )


def sample_of(run):
    messages = [message_of(message) for message in run["messages"]]
    task = next(message.text for message in messages if message.role == "user")
    return EvalSample(
        id=run["name"], epoch=1, input=task, target="", messages=messages, events=list(events_of(run, messages))
    )


source, folder = sys.argv[1:]
with open(source, encoding="utf-8") as lines:
    runs = [json.loads(line) for line in lines]
now = datetime.now(timezone.utc).isoformat()
dataset = EvalDataset(samples=len(runs), sample_ids=[run["name"] for run in runs])
spec = EvalSpec(created=now, task="runs", dataset=dataset, model=runs[0]["model"], config=EvalConfig(epochs=1))
log = EvalLog(
    status="success", eval=spec, stats=EvalStats(started_at=now, completed_at=now), samples=[sample_of(run) for run in runs]
)
write_eval_log(log, f"{folder}/runs.eval")

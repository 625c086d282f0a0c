"""Writes the runs of RUNS.jsonl as OpenInference traces, in OTLP requests of 512 spans as the SDK batches them.

An LLM span holds only the messages that are new to its prompt. Instrumentation repeats the whole prompt in each
span, which for 5,000 calls is over a gigabyte, so this is the best case for Phoenix.

python to_phoenix.py RUNS.jsonl FOLDER
"""

import json
import sys
import time

from opentelemetry.exporter.otlp.proto.common.trace_encoder import encode_spans
from opentelemetry.sdk.trace import SpanLimits, TracerProvider
from opentelemetry.sdk.trace.export import SimpleSpanProcessor
from opentelemetry.sdk.trace.export.in_memory_span_exporter import InMemorySpanExporter
from opentelemetry.trace import format_span_id, format_trace_id, set_span_in_context

BATCH = 512
TICK_NS = 10_000_000

exporter = InMemorySpanExporter()
provider = TracerProvider(span_limits=SpanLimits(max_span_attributes=SpanLimits.UNSET))
provider.add_span_processor(SimpleSpanProcessor(exporter))
tracer = provider.get_tracer("bench")
# Recent, since Phoenix shows the last seven days by default.
clock = iter(range(time.time_ns() - 40_000 * TICK_NS, 2**63, TICK_NS))


def start(name, kind, attributes, parent=None):
    context = parent and set_span_in_context(parent)
    attributes = {"openinference.span.kind": kind, **attributes}
    return tracer.start_span(name, context, attributes=attributes, start_time=next(clock))


def flattened(side, messages):
    for index, message in enumerate(messages):
        prefix = f"llm.{side}_messages.{index}.message"
        yield f"{prefix}.role", message["role"]
        yield f"{prefix}.content", message["text"]
        if "answers" in message:
            yield f"{prefix}.tool_call_id", message["answers"]
        for number, call in enumerate(message["calls"]):
            yield f"{prefix}.tool_calls.{number}.tool_call.id", call["id"]
            yield f"{prefix}.tool_calls.{number}.tool_call.function.name", call["name"]
            yield f"{prefix}.tool_calls.{number}.tool_call.function.arguments", call["arguments"]


def trace(run):
    messages = run["messages"]
    results = {message["answers"]: message["text"] for message in messages if "answers" in message}
    task = next(message["text"] for message in messages if message["role"] == "user")
    root = start(run["name"], "AGENT", {"input.value": task})
    spans, sent = [], set()
    for call in run["calls"]:
        new = [messages[index] for index in call["prompt"] if index not in sent]
        reply = messages[call["reply"]]
        sent.update(call["prompt"], [call["reply"]])
        said = {"llm.model_name": run["model"], "output.value": reply["text"]}
        span = start("llm", "LLM", {**said, **dict(flattened("input", new)), **dict(flattened("output", [reply]))}, root)
        span.end(next(clock))
        spans.append(format_span_id(span.context.span_id))
        for tool in reply["calls"]:
            did = {"tool.name": tool["name"], "input.value": tool["arguments"], "output.value": results.get(tool["id"], "")}
            start(tool["name"], "TOOL", did, root).end(next(clock))
    root.end(next(clock))
    return {"trace": format_trace_id(root.context.trace_id), "first": spans[0]}


source, folder = sys.argv[1:]
with open(source, encoding="utf-8") as lines:
    traces = {run["name"]: trace(run) for run in map(json.loads, lines)}
spans = exporter.get_finished_spans()
for at in range(0, len(spans), BATCH):
    with open(f"{folder}/{at:08}.otlp", "wb") as file:
        file.write(encode_spans(spans[at : at + BATCH]).SerializeToString())
with open(f"{folder}/index.json", "w", encoding="utf-8") as file:
    json.dump({"spans": len(spans), "traces": traces}, file)

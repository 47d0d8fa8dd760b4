"""An agent on the real OpenAI client, traced by real instrumentation. Arguments: gateway, model, libraries."""

import json
import sys

from openai import OpenAI
from opentelemetry.exporter.otlp.proto.http import Compression
from opentelemetry.exporter.otlp.proto.http.log_exporter import OTLPLogExporter
from opentelemetry.exporter.otlp.proto.http.trace_exporter import OTLPSpanExporter
from opentelemetry.sdk.logs import LoggerProvider
from opentelemetry.sdk.logs.export import BatchLogRecordProcessor
from opentelemetry.sdk.resources import Resource
from opentelemetry.sdk.trace import TracerProvider
from opentelemetry.sdk.trace.export import BatchSpanProcessor

gateway, model, libraries = sys.argv[1:]
resource = Resource.create({"service.name": libraries})
traces, logs = TracerProvider(resource=resource), LoggerProvider(resource=resource)
traces.add_span_processor(BatchSpanProcessor(OTLPSpanExporter(f"{gateway}/v1/traces", compression=Compression.Gzip)))
logs.add_log_record_processor(BatchLogRecordProcessor(OTLPLogExporter(f"{gateway}/v1/logs")))
if "genai" in libraries:
    from opentelemetry.instrumentation.openai_v2 import OpenAIInstrumentor

    OpenAIInstrumentor().instrument(tracer_provider=traces, logger_provider=logs)
if "openinference" in libraries:
    from openinference.instrumentation.openai import OpenAIInstrumentor

    OpenAIInstrumentor().instrument(tracer_provider=traces)

client, tracer = OpenAI(base_url=model, api_key="none"), traces.get_tracer("agent")
with tracer.start_as_current_span("looping"):
    history = [{"role": "user", "content": "Find my order."}]
    for _ in range(6):
        reply = client.chat.completions.create(model="looping", messages=history).choices[0].message
        history += [reply.model_dump(exclude_none=True)]
        history += [{"role": "tool", "tool_call_id": reply.tool_calls[0].id, "content": "no such order"}]
with tracer.start_as_current_span("chatting"):
    history = [{"role": "system", "content": "Be brief."}]
    for question in json.load(sys.stdin):
        history += [{"role": "user", "content": question}]
        reply = client.chat.completions.create(model="chatting", messages=history).choices[0].message
        history += [{"role": "assistant", "content": reply.content}]
traces.shutdown()
logs.shutdown()

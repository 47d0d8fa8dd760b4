"""Reads a request's body within a limit."""

import asyncio
import zlib
from typing import Any

from starlette.exceptions import HTTPException
from starlette.requests import ClientDisconnect, Request

from swarmscope.ingest.decoding import decode_json, too_large
from swarmscope.schemas.events import MAX_EVENT_BYTES


def content_type(request: Request) -> str:
    return request.headers.get("content-type", "").split(";")[0].strip().lower()


async def read_json(request: Request, limit: int = MAX_EVENT_BYTES) -> Any:
    # A web page may post other types to loopback without asking first.
    if content_type(request) != "application/json":
        raise HTTPException(415, "the content type must be application/json")
    return await asyncio.to_thread(decode_json, await read_body(request, limit), limit)


async def read_body(request: Request, limit: int = MAX_EVENT_BYTES) -> bytes:
    """The limit holds after decompression as well, and nothing beyond it is ever inflated."""
    encoding = request.headers.get("content-encoding", "identity").lower()
    if encoding not in ("identity", "gzip", "deflate"):
        raise HTTPException(415, "the content encoding must be gzip, deflate or none")
    data = bytearray()
    try:
        async for chunk in request.stream():
            data += chunk
            if len(data) > limit:
                raise HTTPException(413, f"the body is {too_large(limit)}: send smaller batches")
    except ClientDisconnect:
        raise HTTPException(400, "the client hung up") from None
    if encoding == "identity":
        return bytes(data)
    inflater = zlib.decompressobj(zlib.MAX_WBITS | 32)
    try:
        body = inflater.decompress(data, limit + 1)
    except zlib.error:
        raise HTTPException(400, f"not valid {encoding}") from None
    if len(body) > limit:
        raise HTTPException(413, f"the body is {too_large(limit)}: send smaller batches")
    if not inflater.eof or inflater.unused_data:
        raise HTTPException(400, f"not one whole {encoding} stream")
    return body

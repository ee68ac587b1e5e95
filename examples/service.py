"""An HTTP geocoding service: python examples/service.py MODEL [--host HOST] [--port PORT]

Addresses travel in POST bodies, which keeps them out of access logs.
"""

import argparse
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from typing import Annotated

import uvicorn
from fastapi import Body, FastAPI, Request
from fastapi.exceptions import RequestValidationError
from fastapi.responses import JSONResponse
from starlette.middleware.body_limit import RequestBodyLimitMiddleware

from hagm_sdk import Geocoder, HagmError, Result

MAX_BODY_BYTES = 1 << 20
MAX_BATCH = 1000
MAX_CONNECTIONS = 512


def create_app(geocoder: Geocoder) -> FastAPI:
    @asynccontextmanager
    async def lifespan(app: FastAPI) -> AsyncIterator[None]:
        async with geocoder:
            yield

    app = FastAPI(title="Geocoder", lifespan=lifespan)
    app.add_middleware(RequestBodyLimitMiddleware, max_body_size=MAX_BODY_BYTES)

    @app.exception_handler(RequestValidationError)
    async def refuse(request: Request, error: RequestValidationError) -> JSONResponse:
        """FastAPI's own reply quotes the input, and fails on any that JSON cannot hold."""
        fault = error.errors()[0]
        place = ".".join(map(str, fault["loc"]))
        return JSONResponse({"detail": f"{place}: {fault['msg']}"}, 422)

    @app.post("/geocode")
    async def geocode(text: Annotated[str, Body(embed=True)]) -> Result:
        return await geocoder.geocode_async(text)

    @app.post("/batch")
    def batch(texts: Annotated[list[str], Body(embed=True, max_length=MAX_BATCH)]) -> list[Result]:
        return list(geocoder.geocode_batch(texts))

    return app


def main() -> None:
    parser = argparse.ArgumentParser(description="Serve a geocoder over HTTP.")
    parser.add_argument("model", help="a model folder, or a built-in model's name")
    parser.add_argument("--host", default="127.0.0.1")
    parser.add_argument("--port", type=int, default=8000)
    args = parser.parse_args()
    try:
        app = create_app(Geocoder(args.model))
    except HagmError as error:
        raise SystemExit(f"Error: {error}") from None
    uvicorn.run(
        app, host=args.host, port=args.port, limit_concurrency=MAX_CONNECTIONS, access_log=False
    )


if __name__ == "__main__":
    main()

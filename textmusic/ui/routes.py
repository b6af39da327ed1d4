"""How the page's requests reach the methods that answer them: JSON in, and JSON or a file out.

A method is marked by how long it may take. Its annotations check what the page sends.
"""

import asyncio
import inspect
import logging
from collections.abc import Awaitable, Callable
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path
from typing import Any, TypeVar

from pydantic import ConfigDict, TypeAdapter, ValidationError, validate_call
from starlette.requests import Request
from starlette.responses import JSONResponse, Response
from starlette.routing import BaseRoute, Mount, Route
from starlette.staticfiles import StaticFiles

from ..core.theory import MusicError
from .jobs import Job, Jobs
from .recent import Recent
from .shelf import Forgotten
from .studio import MAX_UPLOAD_BYTES, page_words

log = logging.getLogger(__name__)

PREFIX = "studio"
WEB = Path(__file__).with_name("web")
MAX_REQUEST_BYTES = 6 * MAX_UPLOAD_BYTES  # a packed piece is larger than its file
PROGRESS_SECONDS = 0.5
KEPT_JOBS = 256
WORKERS = 2  # for each of the quick and the slow requests
_ARGUMENTS = TypeAdapter(dict[str, Any])

Method = TypeVar("Method", bound=Callable[..., Any])
Answer = Callable[[Callable[..., Any], Request], Awaitable[Response]]


def _marked(pace: str, method: Method) -> Method:
    checked = validate_call(config=ConfigDict(arbitrary_types_allowed=True))(method)
    checked.pace = pace  # type: ignore[attr-defined]
    return checked


def quick(method: Method) -> Method:
    """It never waits behind other kinds of work, so that the sound goes on."""
    return _marked("quick", method)


def slow(method: Method) -> Method:
    """It changes nothing, and is asked for again if its answer is lost."""
    return _marked("slow", method)


def job(method: Method) -> Method:
    """It is queued, shows its progress, and is done only once, however often the page asks."""
    return _marked("job", method)


class _Service:
    def __init__(self, jobs: Jobs) -> None:
        self.jobs, self.started = jobs, Recent[Job](KEPT_JOBS)
        self.answers: dict[str, Answer] = {
            "quick": partial(self._call, ThreadPoolExecutor(WORKERS)),
            "slow": partial(self._call, ThreadPoolExecutor(WORKERS)),
            "job": self._follow,
        }

    async def _call(
        self, pool: ThreadPoolExecutor, method: Callable[..., Any], request: Request
    ) -> Response:
        result = await asyncio.wrap_future(pool.submit(method, **await _arguments(request)))
        if isinstance(result, bytes):
            return Response(result, media_type="application/octet-stream")
        return JSONResponse(result)

    async def _follow(self, method: Callable[..., Any], request: Request) -> Response:
        """The page names its job with a random id, and asks after it with no other arguments."""
        arguments = await _arguments(request)
        name, stop = str(arguments.pop("id", ""))[:64], arguments.pop("stop", False)
        job = self.started.get(name)
        # A job whose piece was forgotten starts again when the piece is sent.
        if arguments and (job is None or _was_forgotten(job)):
            job = self.started.put(name, self.jobs.start(partial(method, **arguments)))
        if job is None:
            raise Forgotten
        if stop:
            job.stop()
        waiting = asyncio.wrap_future(job.future)
        waiting.add_done_callback(asyncio.Future.exception)  # or asyncio would log each refusal
        await asyncio.wait([waiting], timeout=PROGRESS_SECONDS)
        if job.future.done():
            return JSONResponse({"result": job.future.result()})
        return JSONResponse({"running": job.future.running(), "bars": job.bars})

    def route(self, name: str, method: Any) -> Route:
        async def endpoint(request: Request) -> Response:
            try:
                return await self.answers[method.pace](method, request)
            except Forgotten:
                return Response(status_code=410)
            except MusicError as error:
                return _refusal(page_words(error), 422)
            except ValidationError:
                return _refusal("The studio could not read that request. Reload the page.", 400)
            except Exception:
                log.exception(f"{name} failed")
                return _refusal("Something went wrong in the studio. Your takes are safe.", 500)

        return Route(f"/{name}", endpoint, methods=["POST"])


def _was_forgotten(job: Job) -> bool:
    return job.future.done() and isinstance(job.future.exception(), Forgotten)


def _refusal(message: str, status: int) -> Response:
    return JSONResponse({"message": message}, status)


async def _arguments(request: Request) -> dict[str, Any]:
    # Another site's page cannot send this type without the browser asking our leave first.
    if request.headers.get("content-type") != "application/json":
        raise MusicError("the studio reads only JSON")
    body = bytearray()
    async for chunk in request.stream():
        body += chunk
        if len(body) > MAX_REQUEST_BYTES:
            raise MusicError("that is too large for the studio")
    return _ARGUMENTS.validate_json(body)


class _WebFiles(StaticFiles):
    def file_response(self, *args: Any, **kwargs: Any) -> Response:
        """Never stale, since scripts from two versions would not work together."""
        response = super().file_response(*args, **kwargs)
        response.headers["cache-control"] = "no-cache"
        return response


def routes(jobs: Jobs, *owners: object) -> list[BaseRoute]:
    """The page's files, and a route for each marked method of the `owners`."""
    service = _Service(jobs)
    calls = [
        service.route(name, getattr(owner, name))
        for owner in owners
        for name, _ in inspect.getmembers(type(owner), lambda member: hasattr(member, "pace"))
    ]
    return [Mount(f"/{PREFIX}", routes=[*calls, Mount("/web", _WebFiles(directory=WEB))])]

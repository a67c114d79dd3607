"""The dashboard's files, served from memory. Their URLs hold a hash of them all, so browsers may keep them."""

from pathlib import Path

from aiohttp import web
from xxhash import xxh32_hexdigest

from sameplace.web.guard import PUBLIC

_STATIC = Path(__file__).with_name("static")
_TYPES = {".css": "text/css", ".js": "text/javascript", ".svg": "image/svg+xml"}
_FOR_EVER = {"Cache-Control": "max-age=31536000, immutable"}


def routes() -> list[web.RouteDef]:
    paths = sorted(path for path in _STATIC.rglob("*") if path.suffix in _TYPES)
    files = {path.relative_to(_STATIC).as_posix(): path.read_bytes() for path in paths}
    folder = f"static/{xxh32_hexdigest(b''.join(files.values()))}/"
    html = (_STATIC / "index.html").read_text(encoding="utf-8").replace("static/", folder)

    async def page(request: web.Request) -> web.Response:
        return web.Response(text=html, content_type="text/html")

    async def file(request: web.Request) -> web.Response:
        if (name := request.match_info["name"]) not in files:
            raise web.HTTPNotFound
        kind = _TYPES[Path(name).suffix]
        return web.Response(body=files[name], content_type=kind, charset="utf-8", headers=_FOR_EVER)

    return [web.get("/", page, name=f"{PUBLIC}page"), web.get(f"/{folder}{{name:.+}}", file, name=f"{PUBLIC}file")]

"""`nia up`, and each of its parts by itself."""

from enum import StrEnum
from typing import Annotated

import typer

app = typer.Typer()
Host = Annotated[str, typer.Option(help="Any address but loopback needs NIA_TOKEN.")]
Port = Annotated[int, typer.Option(min=1, max=65535)]
LOOPBACK = "127.0.0.1"


class Queue(StrEnum):
    CPU = "cpu"
    GPU = "gpu"


class Lane(StrEnum):
    LIVE = "live"
    BULK = "bulk"


class Source(StrEnum):
    STREAM = "stream"
    QUEUE = "queue"


@app.command()
def up(
    host: Host = LOOPBACK,
    port: Port = 8000,
    flower_port: Annotated[
        int | None, typer.Option(min=1, max=65535, help="Default: 5555, or else a free one.")
    ] = None,
) -> None:
    """Run the broker, the workers, the API, the app, the bridges and Flower, until interrupted."""
    from nia.producers import launch

    launch.up(host, port, flower_port)


@app.command()
def worker(
    queues: Annotated[Queue, typer.Option(help="The kind of job to take.")],
    only: Annotated[
        Lane | None, typer.Option(help="Default: both, each with processes of its own.")
    ] = None,
    processes: Annotated[
        int | None, typer.Option(min=1, max=256, help="Default: one a core, to four; one for gpu.")
    ] = None,
) -> None:
    """Run one more worker, on any machine."""
    from nia.producers import launch

    lanes = {Lane.BULK: f"{queues}", Lane.LIVE: f"{queues}.live"}
    launch.workers([lanes[only]] if only else list(lanes.values()), processes)


@app.command()
def broker() -> None:
    """Run only this home's private broker."""
    from nia.producers import launch

    launch.broker()


@app.command()
def api(
    host: Host = LOOPBACK,
    port: Port = 8000,
    flower_port: Annotated[
        int | None, typer.Option(min=1, max=65535, help="For the app's link to Flower.")
    ] = None,
) -> None:
    """Run only the HTTP API and the web app."""
    from nia.producers.server import serve

    serve(host, port, flower_port)


@app.command()
def bridge(source: Source) -> None:
    """Run only the bridge from the stream nia:news, or from the queue nia.intake."""
    from nia.producers import bridges

    bridges.serve(source)


@app.command()
def sweep() -> None:
    """Run only the sweep, which recovers lost jobs, fills nia:enriched and trims."""
    from nia.producers import sweep

    sweep.serve()


@app.command()
def timer() -> None:
    """Run only the timer of standing studies."""
    from nia.producers import standing

    standing.serve()


@app.command()
def flower(
    host: Annotated[
        str, typer.Option(help="Any address but loopback needs NIA_FLOWER_PASSWORD.")
    ] = LOOPBACK,
    port: Port = 5555,
) -> None:
    """Run only Flower."""
    from nia.producers import dashboard

    dashboard.serve(host, port)

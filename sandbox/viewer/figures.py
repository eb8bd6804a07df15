"""The live figures, and the help, as text."""

from sandbox.policies.request import name_of
from sandbox.scene.camera import Camera
from sandbox.streaming.settings import MEGABYTE
from sandbox.viewer.engine import Engine

HELP = {
    "Move": "drag to look; W A S D or arrows to walk; E, Q up and down; Shift or the wheel for speed",
    "Keys": "F freezes streaming, M map, C next channel, [ and ] radius, P pauses, R goes back to the start",
}
LABELS = ("Picture", "Resident", "Policy", "Camera")


def switches(is_animated: bool) -> dict[str, str]:
    """The label for each of the view's attributes that is on or off."""
    return {"frozen": "Freeze", "show_map": "Map"} | ({"playing": "Play"} if is_animated else {})


def figures(engine: Engine, camera: Camera, speed: float) -> dict[str, str]:
    streamer = engine.renderer.streamer
    policy = name_of(streamer.policy) if streamer else "none"
    place = " ".join(f"{x:.2f}" for x in camera.eye)
    texts = (
        _progress(engine),
        _residents(engine),
        "failed" if engine.failure else policy,
        f"at {place}, {speed:.3g} m/s",
    )
    return dict(zip(LABELS, texts, strict=True))


def _progress(engine: Engine) -> str:
    size, samples = "{} x {}".format(*engine.size), f"{engine.samples:,} sample{'s' * (engine.samples != 1)}"
    if engine.is_finished:
        return f"{size}, finished with {samples}"
    stages = engine.record.seconds if engine.record else {}
    parts = ", ".join(
        f"{stage} {1000 * seconds:,.0f}" for stage, seconds in stages.items() if seconds >= 5e-4
    )
    cost = f"{1000 * engine.seconds:,.0f} ms a frame" + f" ({parts})" * bool(parts)
    return f"{size}, refining with {samples}, {cost}" if engine.samples else f"{size}, {cost}"


def _residents(engine: Engine) -> str:
    record, streamer = engine.record, engine.renderer.streamer
    if record is None or streamer is None:
        return "everything"
    budget = streamer.settings.budget_mb
    return (
        f"{record.bytes / MEGABYTE:,.2f}{'' if budget is None else f' of {budget:,g}'} MB, "
        f"{record.instances:,} of {len(streamer.source):,} pieces, {record.triangles:,} triangles; "
        f"{record.builds:,} built, {record.evictions:,} evicted, "
        f"{record.waiting:,} waiting, {record.cut:,} cut"
    )

"""A budget in a user's words, as settings of params.yaml."""

from typing import Any

from paddleline.errors import UserError


def budget_settings(
    max_latency_ms: float | None = None,
    max_size_mb: float | None = None,
    min_accuracy: str | None = None,
    minutes: float | None = None,
) -> dict[str, Any]:
    """A limit asks for the most accurate model within it, and a floor alone for the fastest."""
    settings: dict[str, Any] = {
        "report.max_latency_ms": max_latency_ms,
        "report.max_size_mb": max_size_mb,
        "report.min_accuracy": None
        if min_accuracy is None
        else share_in("--min-accuracy", min_accuracy),
        "search.minutes": minutes,
    }
    if max_size_mb:  # which may leave only INT8, so its accuracy is worth every attempt
        settings["quantize.method"] = "auto"
    if max_latency_ms or max_size_mb:
        settings["report.goal"] = "most_accurate"
    elif min_accuracy is not None:
        settings["report.max_drop"] = 1
    return {key: value for key, value in settings.items() if value is not None}


def share_in(flag: str, text: str) -> float:
    try:
        number = float(text.removesuffix("%"))
    except ValueError:
        raise UserError(f"{flag} {text}: write it as 0.9 or 90%.") from None
    return round(number / 100, 10) if text.endswith("%") or number > 1 else number

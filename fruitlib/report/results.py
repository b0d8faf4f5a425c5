"""A notebook's results: they travel inside the executed notebook, as an output of their own."""

import math
from typing import Any

MIME = "application/vnd.fruitlib.results+json"
RESULTS_FORMAT = 1


def record(**results: Any) -> None:
    """Attach results to the running notebook. An Estimate becomes value, low and high."""
    from IPython.display import display

    display({MIME: _plain(results)}, raw=True)


def _plain(value: Any) -> Any:
    if hasattr(value, "_asdict"):
        value = value._asdict()
    elif hasattr(value, "tolist"):
        value = value.tolist()
    if isinstance(value, dict):
        return {str(key): _plain(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [_plain(item) for item in value]
    if isinstance(value, float):
        return float(f"{value:.5g}") if math.isfinite(value) else None  # JSON has no NaN
    return value


def take_results(notebook: Any) -> dict:
    """Remove the attached results from an executed notebook, and return them."""
    results: dict = {}
    for cell in notebook.cells:
        for output in [out for out in cell.get("outputs", []) if MIME in out.get("data", {})]:
            results.update(output.data[MIME])
            cell.outputs.remove(output)
    return results

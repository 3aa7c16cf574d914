"""`python -m benchmarks.page` writes docs/benchmarks.md and its plots from the stored results."""

from collections.abc import Iterator
from importlib import import_module
from pathlib import Path
from types import ModuleType

from matplotlib import rc_context
from matplotlib.figure import Figure

from benchmarks import CHAPTERS
from benchmarks.bench import HERE, ROOT, Row
from paddleline.config.stored import read_json

INTRODUCTION = """\
# Benchmarks

This page is generated. One command measures everything again, one benchmark at a time, and
rewrites it; on two cores that takes most of a day:

```bash
uv run snakemake --snakefile benchmarks/Snakefile --cores 1 --forceall
```

In place of `--forceall`, `--forcerun NAME` repeats one. The comparisons with the scripts take most
of the time: `PADDLELINE_SEEDS=1` shortens them, and their finished runs are reused until you delete
`.paddleline/benchmarks/scripts`. It needs uv, wrk and a C++ compiler, and installs the peers in an
environment of their own. `PADDLELINE_TEST_DATA` names a folder with these in `data/`:

- `flowers.tar.gz`: `flowers/{train,val}/<class>/`, 2,442 and 736 photos with a short side of at
  most 240 px, from TensorFlow's `flower_photos` (CC-BY 2.0).
- `caltech30.tar.gz`: `caltech30/<class>/`, 30 photos of each class of Caltech-101 (Fei-Fei, Fergus
  and Perona), with a long side of at most 256 px.
- `cifar10.tar.gz`: `cifar10/{train,test}/<class>/`, as JPEG (Krizhevsky, 2009).
- `imagenet500.tar.gz`: `imagenet500/`, a label list with a photo for every second ImageNet class,
  from EliSchwartz/imagenet-sample-images.
- `bccd.tar.gz`: `bccd/`, 364 blood smears with boxes in Pascal VOC's form (cosmicad, akshaylamba
  and Shenggan; MIT).
- `aquarium.tar.gz`: `aquarium/`, Roboflow's 638 photos in YOLO's form, at a long side of 512 px
  (CC BY 4.0).
- `camvid.tar.gz`: `camvid/{train,val,test}/` beside `{train,val,test}annot/`, SegNet's form of
  CamVid (Brostow and others; non-commercial), with half of its test split.
- `pennfudan.tar.gz`: `pennfudan/{images,masks}/`, 170 photos (Wang, Shi, Song and Shen).
- `hockey.tar.gz`: `hockey/{train,test}/{fight,play}/`, 599 clips of two seconds at 200x160
  (Bermejo Nievas and others).
- `facades.tar.gz`: `facades/{train,val,test}/`, 606 photos of 128 px, each with its labels on its
  right (CMP Facade; Tyleček and Šára).
- `pacs64.tar.gz`: `pacs64/{train,test}/<domain>/`, 1,000 images of 64 px in each of four styles
  (PACS; Li and others; for research).
- `text.tar.gz`: `text/` with `banking77/` (PolyAI; CC BY 4.0), `sst2/` (Socher and others) and
  `wnut17/` (Derczynski and others; CC BY 4.0).

The whole of Fashion-MNIST comes from Debian's `dataset-fashion-mnist`.

Times are from a shared machine, so trust the ratios within a table more than the times. On flowers,
one point of accuracy is seven photos. No GPU has been measured.
"""


def page(docs: Path) -> str:
    """Its plots are drawn into `docs`."""
    parts = [INTRODUCTION.rstrip()]
    for chapter, names in CHAPTERS.items():
        parts.append(f"## {chapter}")
        for name in names:
            parts += _section(name, import_module(f"benchmarks.{name}"), docs)
    return "\n\n".join(parts) + "\n"


def _section(name: str, benchmark: ModuleType, docs: Path) -> Iterator[str]:
    yield f"### {str(benchmark.__doc__).strip()}"
    file = HERE / "results" / f"{name}.json"
    if not file.exists():
        yield f"Not measured: `{name}` has no stored result."
        return
    result = read_json(file)
    yield _table(result["rows"], benchmark)
    draw = getattr(benchmark, "draw", None)
    if draw:
        figure = Figure(layout="constrained")
        yield f"![{draw(result['rows'], figure)}]({name}.svg)"
        with rc_context({"svg.hashsalt": "", "svg.fonttype": "none"}):
            figure.savefig(docs / f"{name}.svg", metadata={"Date": None, "Creator": None})
    cpu = result["hardware"]
    cores = "one core" if cpu["cpus"] == 1 else f"{cpu['cpus']} cores"
    yield f"`{name}`, on {cores} of {cpu['processor']} ({', '.join(cpu['features'])})."


def _table(rows: list[Row], benchmark: ModuleType) -> str:
    formats = benchmark.FORMATS
    loses = getattr(benchmark, "LOSES", {})
    keys = dict.fromkeys(key for row in rows for key in row)
    headings = [key for key in keys if key not in formats] + [key for key in formats if key in keys]

    def cell(row: Row, key: str) -> str:
        if key not in row:
            return ""
        text = formats.get(key, "{}").format(row[key])
        return f"**{text} (worse)**" if key in loses and loses[key](row[key]) else text

    rule = ["---:" if key in formats else "---" for key in headings]
    lines = [headings, rule, *([cell(row, key) for key in headings] for row in rows)]
    return "\n".join(f"| {' | '.join(line)} |" for line in lines)


if __name__ == "__main__":
    (ROOT / "docs/benchmarks.md").write_text(page(ROOT / "docs"))

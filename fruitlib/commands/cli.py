"""The ``fruitlib`` command. Each subcommand imports its own libraries, to start quickly."""

import argparse
import logging
import math
import shlex
import sys
from collections.abc import Sequence
from contextlib import nullcontext
from pathlib import Path

from fruitlib.data.public import PUBLIC, fetch
from fruitlib.errors import BuildError, InputError, UsageError
from fruitlib.parameters import BUDGETS
from fruitlib.pretrained.weights import WEIGHTS, fetch_weights
from fruitlib.studies import STUDIES

DATA = "a folder, an index table, an Ultralytics YAML file or a built-in set"
JOINED = f"{DATA}; repeat it to join several"
METHOD = "default: the best on validation data"
CLUSTER = "a Dask scheduler whose workers see the same files"


def book(args: argparse.Namespace) -> None:
    from fruitbook.commands.book import build, build_own

    if not args.data:
        html = build(args.edition, args.only, args.out)
    elif args.only in STUDIES:
        html = build_own(args.edition, args.only, args.data, args.out)
    else:
        raise UsageError("--data needs --only STUDY, to say which part to build on it.")
    print(f"The {args.edition} edition is at {html / 'index.html'}")


def ablation(args: argparse.Namespace) -> None:
    from fruitbook.commands.ablation import ablate

    ablate([args.only] if args.only else list(STUDIES), args.out, args.minutes, args.scheduler)


def labs(args: argparse.Namespace) -> None:
    from fruitbook.commands.labs import build

    print(f"The hand-outs are in {build(args.out)}")


def doctor(args: argparse.Namespace) -> None:
    from fruitbook.commands.doctor import examine

    if failed := examine():
        raise BuildError(f"This environment cannot run the book: see {', '.join(failed)}.")


def fetch_sets(args: argparse.Namespace) -> None:
    known = [*PUBLIC, *WEIGHTS]
    if unknown := [name for name in args.names if name not in known]:
        raise UsageError(f"Nothing to fetch is called '{unknown[0]}'. Use {', '.join(known)}.")
    for name in args.names or known:
        where = fetch(name) if name in PUBLIC else fetch_weights(name)
        print(f"{name}: {where}\n  {(PUBLIC | WEIGHTS)[name].credit}")


def check(args: argparse.Namespace) -> None:
    from fruitlib.commands.check import check
    from fruitlib.commands.sheets import index_table, sheet
    from fruitlib.outputs import claim_file, require_new, write_new

    if args.index:
        if args.index.suffix.lower() != ".csv":
            raise InputError(f"{args.index} is no CSV file. Give --index a new name in .csv.")
        require_new(args.index)
    with claim_file(args.out) if args.out else nullcontext() as page:
        print(checked := check(args.data), flush=True)
        if args.index:
            write_new(args.index, index_table(checked.data, args.index.parent))
            print(
                f"The table is at {args.index}. "
                "Fill in `label` and `group`, and give it as the data."
            )
        if page:
            page.write(sheet(checked).encode(errors="backslashreplace"))
            print(f"The contact sheet is at {args.out}")
    if not checked.fits:
        raise InputError("No study can learn from this data as it is.")
    data = shlex.quote(str(args.index or args.data))
    print(f"Next: fruitlib run {checked.suggested} --data {data} --out DIR")


def run(args: argparse.Namespace) -> None:
    from fruitlib.commands.run import run

    where = f", with the workers of {args.scheduler}" if args.scheduler else ""
    print(f"Running the {args.study} study on {', '.join(args.data)}{where}", file=sys.stderr)
    parameters = {"budget": args.budget, "seed": args.seed, **dict(args.p)}
    if reserved := parameters.keys() & {"study", "data", "out", "scheduler"}:
        raise UsageError(f"No parameter is called '{reserved.pop()}'. It has an option of its own.")
    print(run(args.study, _data(args), args.out, scheduler=args.scheduler, **parameters))
    print(f"The report is at {args.out / 'report.html'}")
    print(f"Next: fruitlib predict {shlex.quote(str(args.out))} NEW-FILES --out grades.csv")


def evaluate(args: argparse.Namespace) -> None:
    from fruitlib.commands.run import evaluate

    print(evaluate(args.run, _data(args), args.out, method=args.method))
    print(f"The report is at {args.out / 'report.html'}")
    print(f"Next: fruitlib predict {shlex.quote(str(args.run))} NEW-FILES --out grades.csv")


def _data(args: argparse.Namespace) -> str | list[str]:
    return args.data if len(args.data) > 1 else args.data[0]


def predict(args: argparse.Namespace) -> None:
    from fruitlib.commands.grades import write_grades
    from fruitlib.commands.predict import Job

    options = args.method, args.min_score, args.by_folder, args.draw, args.miss, args.labels
    job = Job.of(args.run, args.inputs, *options)
    if (threshold := job.grading.threshold) is not None and (sorter := job.grading.model().sorter):
        print(
            f"Rejecting from a defect_score of {threshold:.3g}. On unseen fruit, that rejected "
            f"{sorter.calibration.rejected(threshold):.0%} of the sound ones."
        )
    rows, failed, totals = write_grades(job, args.out, args.scheduler, args.counts)
    print(f"Wrote {rows} row(s) to {args.out}")
    by_class = ", ".join(f"{name}: {count}" for name, count in totals.items())
    print(f"Counted {totals.total()} fruit. {by_class}")
    if failed:
        raise InputError(f"{failed} of {rows} could not be graded. See the column 'error'.")
    if args.labels:
        print(f"Next: correct the boxes in {args.labels}, and give them to `fruitlib run`")
    elif not args.by_folder:
        print("Next: correct any wrong labels in it, and give it to `fruitlib run` as more --data")


def parser() -> argparse.ArgumentParser:
    top = argparse.ArgumentParser("fruitlib", description="Machine vision for fruit inspection.")
    commands = top.add_subparsers(required=True, metavar="COMMAND")

    sub = commands.add_parser("book", help="execute the notebooks and build the book")
    sub.add_argument("--edition", choices=BUDGETS, default="quick", help="default: quick")
    sub.add_argument("--only", choices=[*STUDIES, "line"], help="build this part alone")
    sub.add_argument("--data", help=f"build that part on other files: {DATA}")
    sub.add_argument("--out", type=Path, default="_build", metavar="DIR", help="default: _build")
    sub.set_defaults(command=book)

    sub = commands.add_parser("ablation", help="run the trials: the book's long trainings")
    sub.add_argument("--only", choices=STUDIES, help="run this study's trials alone")
    sub.add_argument(
        "--minutes", type=float, default=math.inf, metavar="N", help="start no trial after so long"
    )
    sub.add_argument("--scheduler", default="", metavar="ADDRESS", help=CLUSTER)
    sub.add_argument("--out", type=Path, default="_build", metavar="DIR", help="default: _build")
    sub.set_defaults(command=ablation)

    sub = commands.add_parser("labs", help="check the labs and pack their hand-outs")
    sub.add_argument("--out", type=Path, default="_build", metavar="DIR", help="default: _build")
    sub.set_defaults(command=labs)

    sub = commands.add_parser("doctor", help="check that this environment can run the book")
    sub.set_defaults(command=doctor)

    sub = commands.add_parser("fetch", help="download data sets and weights, for use offline")
    sub.add_argument(
        "names", nargs="*", metavar="NAME", help=f"default: {' '.join(PUBLIC | WEIGHTS)}"
    )
    sub.set_defaults(command=fetch_sets)

    sub = commands.add_parser("check", help="say what a data set holds, and which studies fit it")
    sub.add_argument("data", metavar="DATA", help=DATA)
    sub.add_argument("--out", type=Path, metavar="FILE.html", help="write a contact sheet")
    sub.add_argument("--index", type=Path, metavar="FILE.csv", help="write a table to edit")
    sub.set_defaults(command=check)

    sub = commands.add_parser("run", help="train and test a study's methods, and write a report")
    sub.add_argument("study", choices=STUDIES)
    sub.add_argument("--data", required=True, action="append", help=JOINED)
    sub.add_argument("--out", required=True, type=Path, metavar="DIR", help="a new or empty folder")
    sub.add_argument("--budget", choices=BUDGETS, default="full", help="default: full")
    sub.add_argument("--seed", type=int, default=0, metavar="N", help="default: 0")
    sub.add_argument(
        "-p", nargs=2, action="append", default=[], metavar=("NAME", "VALUE"),
        help="set a parameter of the experiment notebook",
    )  # fmt: skip
    sub.add_argument("--scheduler", metavar="ADDRESS", help=CLUSTER)
    sub.set_defaults(command=run)

    sub = commands.add_parser("evaluate", help="score the model of a run on other labelled data")
    sub.add_argument("run", type=Path, metavar="DIR", help="the folder that `run` wrote")
    sub.add_argument("--data", required=True, action="append", help=JOINED)
    sub.add_argument("--out", required=True, type=Path, metavar="DIR", help="a new or empty folder")
    sub.add_argument("--method", metavar="NAME", help=METHOD)
    sub.set_defaults(command=evaluate)

    sub = commands.add_parser("predict", help="grade new photos or scans with the model of a run")
    sub.add_argument("run", type=Path, metavar="DIR", help="the folder that `run` wrote")
    sub.add_argument("inputs", type=Path, nargs="+", metavar="INPUT", help="files or folders")
    sub.add_argument("--out", required=True, type=Path, metavar="FILE.csv")
    sub.add_argument("--method", metavar="NAME", help=METHOD)
    sub.add_argument("--draw", type=Path, metavar="FOLDER", help="save photos with findings marked")
    sub.add_argument("--counts", type=Path, metavar="FILE.csv", help="write each file's counts")
    sub.add_argument("--labels", type=Path, metavar="FOLDER", help="write boxes as YOLO labels")
    sub.add_argument("--by-folder", action="store_true", help="one decision per folder of views")
    sub.add_argument(
        "--miss", type=float, metavar="SHARE",
        help="the share of defects that may pass, such as 0.05; default: decide by the label",
    )  # fmt: skip
    sub.add_argument(
        "--min-score", type=float, metavar="X",
        help="a detector's least score; default: where it counted validation photos right",
    )  # fmt: skip
    sub.add_argument("--scheduler", metavar="ADDRESS", help=CLUSTER)
    sub.set_defaults(command=predict)
    return top


def main(argv: Sequence[str] | None = None) -> int:
    """Returns the exit status: 0 done, 1 failed or partly failed, 2 wrong usage."""
    args = parser().parse_args(argv)
    try:
        args.command(args)
    except (InputError, BuildError, OSError) as error:
        print(f"fruitlib: {error}", file=sys.stderr)
        return 2 if isinstance(error, UsageError) else 1
    except KeyboardInterrupt:
        logging.disable()  # the kernel's client would complain of its unfinished tasks
        print("fruitlib: interrupted. Give the same command again to finish.", file=sys.stderr)
        return 1
    return 0

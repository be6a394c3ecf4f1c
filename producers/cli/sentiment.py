"""Commands that score texts, and train and compare sentiment models."""

from pathlib import Path
from typing import Annotated

import typer

from nia.producers.cli.studies import OUT, Folder

app = typer.Typer()
sentiment = typer.Typer(
    help="Score the tone of financial text; train and compare models.", no_args_is_help=True
)
app.add_typer(sentiment, name="sentiment")
Labelled = Annotated[
    list[Path],
    typer.Argument(
        metavar="FILE...",
        help="With `text`, `label` and, optionally, `target`; or PhraseBank, FiQA or SEntFiN.",
    ),
]
Labels = Annotated[
    str | None,
    typer.Option(
        metavar="LIST", help="What a file's 0, 1, 2 mean, as in negative,neutral,positive."
    ),
]
Outputs = Annotated[
    str | None,
    typer.Option(
        metavar="LIST", help="What a classifier's outputs mean, if its id2label does not say."
    ),
]
Cutoffs = Annotated[
    tuple[float, float] | None,
    typer.Option(metavar="LOW HIGH", help="The scores that are neutral. Default: -0.1 0.1."),
]
Epochs = Annotated[
    int | None,
    typer.Option(min=1, max=100, help="For a transformer. Default: 3; to 30 for few texts."),
]
RECIPES = (
    "tfidf or counts, perhaps smote, and one or more of logistic, svm, ridge, xgboost and "
    "catboost, joined by +; or transformer, or transformer:NAME"
)
READY = "built-in, lexicon, a word list, a model's folder, or a Hugging Face name"


@sentiment.command()
def score(
    file: Annotated[
        Path, typer.Argument(metavar="FILE", help="With `text` and, optionally, `target`.")
    ],
    out: Annotated[Path, typer.Option(metavar="FILE", help="A .csv, .jsonl or .parquet file.")],
    model: Annotated[str, typer.Option(metavar="NAME", help=f"One of {READY}.")] = "built-in",
    outputs: Outputs = None,
) -> None:
    """Add a `label`, and a `score` from -1 to 1, to each row of a file."""
    from nia.producers import sentiment, terminal

    with terminal.progress() as watch:
        count = sentiment.score_file(file, out, model, outputs, watch=watch)
    print(f"Scored {count:,} texts: {out}")


@sentiment.command()
def train(
    files: Labelled,
    out: Annotated[Path, typer.Option(metavar="DIR", help="A new folder, for the model.")],
    model: Annotated[str, typer.Option(metavar="RECIPE", help=f"{RECIPES}.")] = "tfidf+logistic",
    labels: Labels = None,
    cutoffs: Cutoffs = None,
    epochs: Epochs = None,
) -> None:
    """Train a model on all the labelled texts. `compare` says how good it will be."""
    from nia.producers import sentiment, terminal

    how = sentiment.reading(labels, cutoffs)
    with terminal.progress() as watch:
        counts = sentiment.train(files, out, model, how=how, epochs=epochs, watch=watch)
    said = ", ".join(f"{count:,} {label}" for label, count in sorted(counts.items()))
    print(f'Trained on {said}.\nUse it with --model {out}, or as [sentiment] model = "{out}".')


@sentiment.command()
def compare(
    files: Labelled,
    model: Annotated[
        list[str] | None,
        typer.Option(
            metavar="NAME", help=f"Repeat it for several. One of {READY}. Or a recipe: {RECIPES}."
        ),
    ] = None,
    paper: Annotated[
        bool, typer.Option("--paper", help="Add 40 classical models, BERT and RoBERTa. It is slow.")
    ] = False,
    test: Annotated[
        list[Path] | None, typer.Option(metavar="FILE", help="Test on this, in place of folds.")
    ] = None,
    folds: Annotated[int, typer.Option(min=2, max=20)] = 5,
    once: Annotated[bool, typer.Option("--once", help="Test on the first fold alone.")] = False,
    labels: Labels = None,
    cutoffs: Cutoffs = None,
    outputs: Outputs = None,
    epochs: Epochs = None,
    out: Folder = None,
) -> None:
    """Measure several models on the same held-out texts, with intervals and confusion matrices."""
    from nia.producers import sentiment, terminal

    out = out or OUT / f"{files[0].stem}-comparison"
    models = [*(model or ()), *sentiment.PAPER * paper] or sentiment.USUAL
    how = sentiment.reading(labels, cutoffs)
    with terminal.progress() as watch:
        found = sentiment.compare(
            files, out, models, tests=test or (), how=how, outputs=outputs,
            folds=folds, once=once, epochs=epochs, watch=watch,
        )  # fmt: skip
    terminal.show_rows(
        ["Model", "MCC", "95% interval", "Accuracy", "F1", "Kappa", "AUC", "Texts/s"],
        [
            [
                *(
                    row["model"],
                    f"{row['mcc']:.3f}",
                    f"{row['mcc_low']:.3f}, {row['mcc_high']:.3f}",
                ),
                *(f"{row[measure]:.3f}" for measure in ("accuracy", "f1", "kappa", "auc")),
                f"{row['texts_a_second']:,.0f}",
            ]
            for row in found.to_dict("records")
        ],
    )
    for name, share in found.query("seen > 0")[["model", "seen"]].to_numpy():
        print(
            terminal.printable(f"{name} learnt from {share:.1%} of these texts, which flatters it.")
        )
    print(f"Tested on {found['texts'][0]:,} texts.\nReport: {out / 'report.html'}")

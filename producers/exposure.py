"""Measure exposure to a theme, classify documents by theme, and build dictionaries."""

from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

from nia.contracts.errors import InputError
from nia.contracts.exposure import Exposure
from nia.contracts.requests import DictionaryRequest, ExposureRequest
from nia.contracts.results import Finding
from nia.contracts.stream import collection_name
from nia.contracts.study import Market, Study
from nia.infra import collection
from nia.producers.client import outputs_of, request_for, session
from nia.producers.outputs import check_table, prepare, write_all
from nia.producers.study_file import checked, read_study
from nia.producers.uploads import Files, Folder, content_of

if TYPE_CHECKING:
    from nia.infra.database import Database
    from nia.producers.session import Watcher

REPORTED = ("exposure", "firms", "sectors", "terms", "series", "audit", "set_aside")


def score(
    documents: Sequence[Path],
    out: Path,
    *,
    companies: Path | None = None,
    report: Path | None = None,
    watch: Watcher | None = None,
    **settings: Any,
) -> tuple[Finding, bytes]:
    """Write the panel. `settings` are keys of `[exposure]`. Also gives `set_aside.csv`."""
    files = _run(documents, out, companies, report, watch, settings, classify=False)[0]
    return Finding.model_validate_json(files["results.json"]), files["set_aside.csv"]


def classify(
    documents: Sequence[Path], out: Path, dictionary: str, watch: Watcher | None = None
) -> str:
    """Write the documents with their themes, and say how many have each."""
    return _run(documents, out, None, None, watch, {"dictionary": dictionary}, classify=True)[1]


def of_news(path: Path, out: Path, watch: Watcher | None = None) -> Finding:
    """Write the panel of a study file's news, and its report."""
    study = for_panel(read_study(path))
    _check_audit(out)
    with session() as work:
        request = request_for(study, path, None, work.store).model_copy(
            update={"purpose": "exposure"}
        )
        prepare(
            [out / f"{name}.csv" for name in REPORTED],
            (path.parent / f.name for f in request.uploads),
        )
        work.complete(run := work.submit(request), watch)
        return Finding.model_validate_json(outputs_of(run, work.store, out)["results.json"])


def build(out: Path, watch: Watcher | None = None, **given: Any) -> str:
    """Write a dictionary, and say how large it is. `given` is as for `dictionary_request`."""
    if out.suffix.lower() != ".txt":
        raise InputError(f"{out}: a dictionary's name must end in .txt.")
    prepare([out], [])
    if out.exists():
        raise InputError(
            f"{out} exists, and may have your edits. Choose another --out, or remove it."
        )
    with session() as work:
        request = dictionary_request(
            given, Folder(Path(), work.store.artefacts), work.store.database
        )
        pins = work.complete(work.submit(request), watch)
        out.write_bytes(work.store.artefacts.get(pins["outputs.dictionary.txt"]))
    return str(pins["outcome"])


def for_panel(study: Study) -> Study:
    """Without the sections that only events need."""
    study = study.named("Exposure in the news")
    if not (study.news and study.exposure and study.exposure.dictionary):
        raise InputError("A panel of news needs [news], and [exposure] with a dictionary.")
    return study.model_copy(
        update={"sentiment": None, "market": Market(exchange=study.market.exchange)}
    )


def dictionary_request(
    given: dict[str, Any], files: Files, database: Database
) -> DictionaryRequest:
    """`given` has the request's fields, with names in place of files."""
    found = given | {
        key: files.every(given.get(key) or (), key) for key in ("texts", "less", "corpus")
    }
    if seeds := given.get("seeds"):
        found["seeds"] = files.dictionary(seeds, "seeds")
    if name := given.get("collection"):
        with database.connect() as db:
            it = collection.existing(db, collection_name(name))
            found |= {"collection": it.name, "through": it.snapshot(db).through}
    return checked(DictionaryRequest, found)


def _run(
    documents: Sequence[Path],
    out: Path,
    companies: Path | None,
    report: Path | None,
    watch: Watcher | None,
    settings: dict[str, Any],
    *,
    classify: bool,
) -> tuple[dict[str, bytes], str]:
    check_table(out)
    if report:
        _check_audit(report)
        if out.resolve() in [(report / f"{name}.csv").resolve() for name in REPORTED[1:]]:
            raise InputError(f"The report has its own {out.name}. Choose another --out.")
    wanted = checked(Exposure, {key: str(value) for key, value in settings.items() if value})
    with session() as work:
        files = Folder(Path(), work.store.artefacts)
        request = ExposureRequest(
            documents=files.every(map(str, documents), "FILE"),
            theme=files.theme(wanted),
            companies=files.one(str(companies), "--companies") if companies else None,
            out=f"{'themes' if classify else 'exposure'}{out.suffix.lower()}",
            classify=classify,
        )
        given = filter(None, (*request.documents, *request.theme.uploads, request.companies))
        tables = [report / f"{name}.csv" for name in REPORTED] if report else []
        prepare([out, *tables], (Path(file.name) for file in given))
        pins = work.complete(run := work.submit(request), watch)
        made = outputs_of(run, work.store, report)
    write_all({out.name: made[request.out]}, out.parent)
    return made, pins["outcome"]


def _check_audit(folder: Path) -> None:
    if (path := folder / "audit.csv").is_file():
        from nia.infra.tables.reader import Layout, read_table

        table = read_table(str(path), content_of(path), Layout({"on_theme": (), "passage": ()}, []))
        if (table.text("on_theme") != "").any():
            raise InputError(f"{path} has your marks. Move it, or choose another folder.")

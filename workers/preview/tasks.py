from nia.contracts.messages import PreviewFile
from nia.contracts.requests import PreviewRequest
from nia.infra.ledger import Outcome
from nia.infra.store import Store
from nia.infra.tasks import handles
from nia.workers.preview.files import preview


@handles(PreviewFile)
def preview_file(job: PreviewFile, store: Store) -> Outcome:
    request = PreviewRequest.model_validate_json(store.run(job.run).text)
    found = preview(request, store.artefacts.get(request.file.key))
    return Outcome(pins={"preview": found.model_dump(), "outcome": found.summary})

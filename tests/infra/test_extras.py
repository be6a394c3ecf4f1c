import sys

import pytest

from nia.contracts.errors import InputError
from nia.infra.extras import extra


@pytest.mark.parametrize(("name", "wanted"), [("top2vec", "gensim.sh"), ("xgboost", "boosters")])
def test_a_missing_library_says_how_to_install_it(monkeypatch, name, wanted):
    monkeypatch.setitem(sys.modules, name, None)
    with pytest.raises(InputError, match=f"{name} is not installed.*{wanted}"):
        extra(name)

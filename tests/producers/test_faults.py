from rig.faults import survive
from rig.servers import PASSWORD


def test_no_fault_loses_an_article_or_announces_it_twice(tmp_path, postgres):
    articles = [
        {
            "id": f"n{n}",
            "published": "2011-06-01T12:00:00Z",
            "title": f"Apple Inc profit falls {n}%",
        }
        for n in range(600)
    ]
    report = survive(tmp_path, postgres, articles, one_at_a_time=False)
    ids = [article["id"] for article in articles] + ["poison"]
    assert report["stored"] == {(id, 1): 1 for id in ids}
    assert report["announced"] == dict.fromkeys(ids, 1)
    assert report["sequences"] == list(range(1, len(report["sequences"]) + 1))
    assert report["dead"] == [["poison"]]
    assert PASSWORD not in report["log"]

"""The web application, without a browser."""

import io
import shutil
import socket

import av
import cv2
import numpy as np
import pyarrow as pa
import pytest
from click.testing import CliRunner

from benchmarks.explorer_data import write_store
from glocal.cli import main
from glocal.demo.footage import footage, write_video
from glocal.explorer.details import Limits, family_document, family_graph
from glocal.explorer.results import Results
from glocal.explorer.server import create_app
from glocal.store.graph_schemas import LINK_KEY
from glocal.store.notes import read_verdicts
from glocal.store.reader import Store
from glocal.store.schemas import LINKS, VIDEOS


@pytest.fixture(scope="module")
def client(planted):
    return create_app(Store.open(planted / "store"), ["Archive.example"]).test_client()


def report_link(client):
    return client.get("/data/videos/0").json["links"][0]  # the longest


def grey(picture):
    return cv2.resize(cv2.cvtColor(picture, cv2.COLOR_RGB2GRAY), (32, 18), interpolation=cv2.INTER_AREA).ravel()


def likeness(one, other):
    return np.corrcoef(grey(one), grey(other))[0, 1]


def fetch_picture(client, url):
    return cv2.imdecode(np.frombuffer(client.get(url).data, np.uint8), cv2.IMREAD_COLOR_RGB)


@pytest.mark.parametrize(
    ("headers", "status"),
    [
        ({"Host": "localhost:8765"}, 200),
        ({"Host": "[::1]:8765"}, 200),
        ({"Host": "archive.example"}, 200),
        ({"Host": "localhost:8765", "Origin": "http://localhost:8765", "Sec-Fetch-Site": "same-origin"}, 200),
        ({"Host": "other.example"}, 403),
        ({"Host": "localhost.other.example"}, 403),
        ({"Origin": "http://other.example"}, 403),
        ({"Origin": "null"}, 403),
        ({"Host": "localhost:8765", "Origin": "http://localhost:9000"}, 403),
        ({"Sec-Fetch-Site": "cross-site"}, 403),
        ({"Sec-Fetch-Site": "same-site"}, 403),
    ],
)
def test_only_its_own_origin_and_host_names_are_served(client, headers, status):
    for url in ("/", "/data/overview", "/pictures/0-0.jpg"):
        assert client.get(url, headers=headers).status_code == status


def test_another_site_may_link_to_the_page_but_not_frame_it(client):
    for destination, status in (("document", 200), ("iframe", 403)):
        headers = {"Sec-Fetch-Site": "cross-site", "Sec-Fetch-Dest": destination}
        assert client.get("/", headers=headers).status_code == status


@pytest.mark.parametrize(
    "url",
    [
        "/pictures/6-0.jpg",  # a file that could not be read
        "/pictures/99-0.jpg",
        f"/pictures/{2**70}-0.jpg",
        "/pictures/0-99999.jpg",
        "/previews/1/0.webm",
        "/data/families/999",
        "/data/manifest.json",
        "/server.py",
        "/../server.py",
        "/..%2Fserver.py",
        "/news/monday.mp4",
    ],
)
def test_nothing_but_the_stores_own_is_served(client, url):
    assert client.get(url).status_code == 404


@pytest.mark.parametrize("query", ["min_s=long", "first_day=monday", "offset=-1"])
def test_a_bad_filter_is_named(client, query):
    response = client.get(f"/data/families?{query}")
    assert response.status_code == 400
    assert query.partition("=")[0] in response.text


def test_a_picture_is_the_frame_at_its_time(client):
    report = list(footage(2, 8, (192, 108)))
    shown = fetch_picture(client, "/pictures/0-6000.jpg")
    assert np.argmax([likeness(shown, frame) for frame in report]) == 50


def test_a_video_that_is_gone_is_shown_by_its_thumbnails(client):
    shown = fetch_picture(client, "/pictures/4-1000.jpg")
    assert likeness(shown, fetch_picture(client, "/pictures/0-1000.jpg")) > 0.95


def test_another_file_under_a_videos_name_is_not_shown(planted, tmp_path):
    store = Store.open(planted / "store")
    (tmp_path / "news").mkdir()
    store.snapshot.root = str(tmp_path)
    client = create_app(store).test_client()
    stored = client.get("/pictures/4-1000.jpg").data
    write_video(tmp_path / "news/gone.mp4", footage(99, 2, (192, 108)))
    assert create_app(store).test_client().get("/pictures/4-1000.jpg").data == stored


def test_a_preview_keeps_sides_of_different_speed_in_step(client):
    key = report_link(client)["key"]
    frames = []
    for number in (0, 1):
        with av.open(io.BytesIO(client.get(f"/previews/{key}/{number}.webm").data)) as clip:
            frames += [frame.to_ndarray(format="rgb24") for frame in clip.decode(video=0)]
    assert len(frames) == 8 * 25
    assert client.get(f"/previews/{key}/2.webm").status_code == 404
    left, right = (np.array([grey(np.hsplit(frame, 2)[side]) for frame in frames], float) for side in (0, 1))
    for place in range(5, len(frames) - 5, 10):
        assert abs(np.abs(left - right[place]).mean(axis=1).argmin() - place) <= 1


def test_a_verdict_is_kept_regroups_the_families_and_can_be_taken_back(own_store):
    client = create_app(Store.open(own_store)).test_client()
    url = f"/verdicts/{report_link(client)['key']}"
    assert client.put(url, json={"verdict": "rejected"}, headers={"Origin": "http://other.example"}).status_code == 403
    assert client.put(url, json={"verdict": "perhaps"}).status_code == 400
    assert client.put("/verdicts/1", json={"verdict": "rejected"}).status_code == 404
    assert len(read_verdicts(Store.open(own_store).files)) == 0

    assert client.put(url, json={"verdict": "rejected"}).status_code == 200
    restarted = create_app(Store.open(own_store)).test_client()
    assert report_link(restarted)["verdict"] == "rejected"
    assert restarted.get("/data/families").json["total"] == 2
    assert restarted.get("/data/overview").json["totals"]["links"] == 4

    client.put(url, json={"verdict": "cleared"})
    restarted = create_app(Store.open(own_store)).test_client()
    assert report_link(restarted)["verdict"] is None
    assert restarted.get("/data/families").json["total"] == 3


def test_a_later_run_shows_without_a_restart_and_no_links_is_no_error(planted, own_store):
    store = Store.open(own_store)
    client = create_app(store).test_client()
    shutil.rmtree(own_store / "notes")
    write_store(own_store, planted / "archive", {"videos": store.videos.slice(0, 2)})
    while (overview := client.get("/data/overview").json)["loading"]:
        pass
    assert (overview["totals"]["videos"], overview["totals"]["families"]) == (2, 0)
    assert client.get("/data/graph?text=news&channel=North").json == {"total": 0, "rows": []}
    assert client.get("/data/videos/0").json["links"] == []


def results_of(planted, folder, video_count, links):
    """Of ten-minute videos with these links, each a LINK_KEY."""
    first = {**Store.open(planted / "store").videos.to_pylist()[0], "duration_ms": 600_000}
    videos = [{**first, "id": n, "serial": n, "path": f"{n}.mp4", "fingerprint": str(n)} for n in range(video_count)]
    links = [{**dict(zip(LINK_KEY, key, strict=True)), "score": 1, "thinned": False} for key in links]
    rows = {"videos": pa.Table.from_pylist(videos, VIDEOS), "links": pa.Table.from_pylist(links, LINKS)}
    write_store(folder / "store", folder, rows)
    return Results(Store.open(folder / "store"))


def test_an_advert_in_a_repeated_programme_is_shown_as_a_part_of_it(planted, tmp_path):
    links = [(0, 0, 300_000, 1, 50_000, 350_000), (0, 100_000, 120_000, 2, 0, 20_000)]
    results = results_of(planted, tmp_path, 3, links)
    families = results.families.table.sort_by("length_ms")["family"].to_pylist()
    advert, programme = (family_document(results, family, Limits(airings=9, links=9)) for family in families)
    assert [card["family"] for card in advert["part_of"]["rows"]] == [programme["family"]]
    assert [card["family"] for card in programme["contains"]["rows"]] == [advert["family"]]
    (implied,) = (link for link in advert["links"] if link["implied"])
    assert implied["play_from_ms"] == 100_000
    assert [implied[side]["picture"] for side in "ab"] == ["pictures/0-110000.jpg", "pictures/1-160000.jpg"]


def test_the_part_of_a_large_family_that_is_shown_is_connected(planted, tmp_path):
    order = np.random.default_rng(1).permutation(40).tolist()
    links = [(a, 0, 2000, b, 0, 2000) for step in (1, 2, 3) for a, b in zip(order, order[step:], strict=False)]
    results = results_of(planted, tmp_path, 40, links)
    shown = family_graph(results, results.families.at(0), Limits(airings=12, links=11))
    assert (shown["airings"], shown["link_count"], len(shown["sequences"])) == (40, len(links), 12)
    reached = {shown["sequences"][0]["sequence"]}
    for link in shown["links"]:
        assert reached & {link["a_sequence"], link["b_sequence"]}
        reached |= {link["a_sequence"], link["b_sequence"]}
    assert reached == {airing["sequence"] for airing in shown["sequences"]}


def test_a_port_in_use_is_a_clear_error(planted):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        result = CliRunner().invoke(main, ["serve", str(planted / "store"), "--port", str(taken.getsockname()[1])])
    assert result.exit_code == 1
    assert "--port" in result.output


def test_a_copy_is_not_called_safe_to_delete_once_the_best_one_has_gone(client, planted, tmp_path):
    assert client.get("/data/duplicates").json["rows"][0]["safe_to_delete"]
    store = Store.open(planted / "store")
    store.snapshot.root = str(tmp_path)
    (row,) = create_app(store).test_client().get("/data/duplicates").json["rows"]
    assert (row["relation"], row["safe_to_delete"]) == ("identical", False)
